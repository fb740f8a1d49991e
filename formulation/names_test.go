package formulation_test

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mrfopt/backend"
	"mrfopt/formulation"
	"mrfopt/internal/mrftest"
)

func TestNamesAreUniqueAndSayWhatARowHolds(t *testing.T) {
	legal := regexp.MustCompile(`^[a-df-z]\w*$`)
	// Each kind of row, with a column that it must hold.
	holds := map[*regexp.Regexp]string{
		regexp.MustCompile(`^one_label_(\d+)$`):                                  "mu_${1}_0",
		regexp.MustCompile(`^(?:.*marginal|under_mu_.*|required_.*)_(\d+_\d+)$`): "mu_$1",
		regexp.MustCompile(`^sum_to_z_(.*)`):                                     "z_$1",
		regexp.MustCompile(`^(?:under_z|under_joint|over_product)_(.*)`):         "lambda_$1",
		regexp.MustCompile(`^one_degree.*_(\d+_\d+)$`):                           "mu_$1",
	}
	for seed := range uint64(200) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 5, Labels: 3, Optional: true, Fixed: true, Factors: true, Ports: seed%2 == 1})
		if len(p.Ports) > 0 && seed%4 == 1 {
			p.Ports[0].Name = "a <port>"
		}
		for _, kind := range formulation.Kinds() {
			form, err := formulation.Build(t.Context(), p, kind)
			if errors.Is(err, backend.ErrUnsupported) {
				continue
			}
			if err != nil {
				t.Fatal(err)
			}
			names, rows := form.Names(), &form.Program.Rows
			all := slices.Sorted(slices.Values(slices.Concat(names.Columns, names.Rows)))
			if len(names.Columns) != len(form.Program.Cost) || len(names.Rows) != rows.Len() || len(slices.Compact(all)) != len(all) ||
				slices.ContainsFunc(all, func(name string) bool { return !legal.MatchString(name) }) {
				t.Fatalf("%s of %s has %d columns, %d rows and the names %v", kind, p.ID, len(form.Program.Cost), rows.Len(), names)
			}
			for i, name := range names.Rows {
				var held []string
				index, _ := rows.Vector(i)
				for _, j := range index {
					held = append(held, names.Columns[j])
				}
				for pattern, column := range holds {
					if pattern.MatchString(name) && !slices.Contains(held, pattern.ReplaceAllString(name, column)) {
						t.Fatalf("%s of %s: row %s holds %s", kind, p.ID, name, strings.Join(held, " "))
					}
				}
			}
		}
	}
}
