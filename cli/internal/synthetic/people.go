// Package synthetic makes labelled data to try training on.
package synthetic

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/floats"
)

var actions = []string{"queue", "talk", "wait", "walk"}

const (
	queue = iota
	talk
	wait
	walk
)

// framesPerClip, a quarter of a second apart, are long enough to show who moves together.
const framesPerClip = 4

type person struct {
	group, action     int
	x, y, angle, pace float64
}

// People writes a CSV table of clips in which small groups queue, talk, wait or walk in a square. Each person has a
// position, a pose, and the class probabilities of a weak classifier. Every fourth clip is in the split "test".
func People(ctx context.Context, w io.Writer, clips int, seed uint64) error {
	random := rand.New(rand.NewPCG(seed, 0))
	_, err := fmt.Fprintf(w, "split,clip,frame,person,x,y,pose,p_%s,group,label\n", strings.Join(actions, ",p_"))
	for clip := 1; clip <= clips && err == nil; clip++ {
		err = ctx.Err()
		if err == nil {
			_, err = w.Write(film(random, clip, gather(random)))
		}
	}
	return err
}

// gather places talkers in a ring, a queue in file, and the others abreast.
func gather(random *rand.Rand) (people []person) {
	for group := range 2 + random.IntN(3) {
		action, size := random.IntN(len(actions)), 1+random.IntN(3)
		if action == talk || action == queue {
			size = max(size, 2)
		}
		x, y, angle := 9*random.Float64(), 9*random.Float64(), 2*math.Pi*random.Float64()
		for k := range size {
			p, away, reach := person{group: group + 1, action: action, angle: angle}, angle+math.Pi/2, 0.7*float64(k)
			switch action {
			case queue:
				away = angle + math.Pi
			case talk:
				away, reach = angle+2*math.Pi*float64(k)/float64(size), 0.5
				p.angle = away + math.Pi
			case walk:
				p.pace = 0.2
			}
			p.x, p.y = x+reach*math.Cos(away), y+reach*math.Sin(away)
			people = append(people, p)
		}
	}
	random.Shuffle(len(people), func(i, j int) { people[i], people[j] = people[j], people[i] })
	return people
}

func film(random *rand.Rand, clip int, people []person) (text []byte) {
	split := "train"
	if clip%4 == 0 {
		split = "test"
	}
	scores := make([]float64, len(actions))
	for frame := range framesPerClip {
		for i, p := range people {
			sin, cos := math.Sincos(p.angle)
			x, y := p.x+p.pace*float64(frame)*cos+0.1*random.NormFloat64(), p.y+p.pace*float64(frame)*sin+0.1*random.NormFloat64()
			pose := 1 + int(math.Round((p.angle+0.3*random.NormFloat64())*4/math.Pi)+16)%8
			text = fmt.Appendf(text, "%s,%d,%d,%d,%.2f,%.2f,%d", split, clip, frame+1, i+1, x, y, pose)
			for a := range scores {
				scores[a] = random.NormFloat64()
			}
			scores[p.action] += 1.2
			for _, score := range scores {
				text = fmt.Appendf(text, ",%.3f", math.Exp(score-floats.LogSumExp(scores)))
			}
			text = fmt.Appendf(text, ",%d,%s\n", p.group, actions[p.action])
		}
	}
	return text
}
