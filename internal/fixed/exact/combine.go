package exact

import (
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
)

// combiner adds tables and minimises over nodes, without storing the sum. Presolve and the buckets both rest on it.
//
// The last nodes form a block, whose entries are handled together, and the outer nodes are enumerated. A table is added
// at the level of the last outer node that it depends on, so most are read far less often than there are entries.
type combiner struct {
	meter   *work.Meter
	workers int
	// operands are the tables to add, and then the result.
	operands []operand
	sizes    []int
	// outer is the number of outer nodes, and block the number of entries of a block.
	outer, block int
	// run is the number of neighbouring entries that fall on one entry of the result, or 0 if they are scattered.
	run int
	// sums has a block of partial sums for each level. strides and offsets hold those of the operands.
	sums    []float64
	strides []int
	offsets []int32
}

// operand is a table as the enumeration sees it.
type operand struct {
	table  []float64
	weight float64
	// stride is the table's step for each node, and offset its index for each entry of a block, counted from base.
	stride      []int
	offset      []int32
	level, base int
}

// minimiseSum sets out, a table on the given scope, to the least sum of the terms over the other nodes. All scopes lie
// within nodes, and that of out is in the same order. unary gives the label counts.
func (c *combiner) minimiseSum(out []float64, scope []int, terms []*factor.Term, nodes []int, unary [][]float64) {
	const largestBlock = 512 // entries, which stay in the first-level cache
	c.sizes = sizesOf(nodes, unary, buffer.Resized(c.sizes, len(nodes)))
	c.outer, c.block = len(nodes)-1, c.sizes[len(nodes)-1]
	for c.outer > 0 && c.block*c.sizes[c.outer-1] <= largestBlock {
		c.outer--
		c.block *= c.sizes[c.outer]
	}
	if len(scope) >= c.outer && slices.Equal(scope, nodes[:len(scope)]) {
		c.run = int(labellings(nodes[len(scope):], unary))
	} else {
		c.run = 0
		minsum.Fill(out, inf)
	}
	count := len(terms) + 1
	c.operands, c.strides = buffer.Resized(c.operands, count), buffer.Resized(c.strides, count*len(nodes))
	c.offsets, c.sums = buffer.Resized(c.offsets, count*c.block), buffer.Resized(c.sums, (c.outer+2)*c.block)
	for k, t := range terms {
		c.setOperand(k, t, nodes)
	}
	c.setOperand(len(terms), &factor.Term{Scope: scope, Table: out}, nodes)
	clear(c.sums[:c.block])
	c.meter.Spend(count * (work.Term + c.block))
	levels, parts := c.separateParts()
	if levels == 0 {
		c.enumerate(0, c.sums[:c.block])
		return
	}
	c.meter.For(c.workers, parts, func(part int, meter *work.Meter) { c.enumeratePart(levels, part, meter) })
}

// separateParts returns the number of leading nodes whose labellings cut a large enumeration into parts for several cores,
// and the number of those. Each node is in the result, so that no two parts write the same entry.
func (c *combiner) separateParts() (levels, parts int) {
	visits := float64(c.block)
	for _, size := range c.sizes[:c.outer] {
		visits *= float64(size)
	}
	parts = 1
	for visits >= 2*float64(shortestTurn) && parts < 2*forksAtOnce && levels < c.outer && c.operands[len(c.operands)-1].stride[levels] != 0 {
		parts *= c.sizes[levels]
		levels++
	}
	return levels, parts
}

// enumeratePart enumerates under one labelling of the leading nodes, on a copy of the combiner.
func (c *combiner) enumeratePart(levels, part int, meter *work.Meter) {
	own := *c
	own.meter, own.operands, own.sums = meter, slices.Clone(c.operands), make([]float64, len(c.sums))
	for depth := levels - 1; depth >= 0; depth-- {
		own.moveBases(depth, part%c.sizes[depth])
		part /= c.sizes[depth]
	}
	for k := range own.operands {
		own.operands[k].level = max(own.operands[k].level, levels)
	}
	own.enumerate(levels, own.sums[:c.block])
}

func (c *combiner) setOperand(k int, t *factor.Term, nodes []int) {
	o := &c.operands[k]
	*o = operand{table: t.Table, weight: t.Weight, stride: c.strides[k*len(nodes):][:len(nodes)], offset: c.offsets[k*c.block:][:c.block]}
	clear(o.stride)
	for position, stride := len(t.Scope)-1, 1; position >= 0; position-- {
		depth := slices.Index(nodes, t.Scope[position])
		o.stride[depth], stride = stride, stride*c.sizes[depth]
		if depth < c.outer {
			o.level = max(o.level, depth+1)
		}
	}
	// Each further node repeats the offsets so far, once for each of its labels.
	o.offset[0] = 0
	for depth, filled := len(nodes)-1, 1; depth >= c.outer; depth-- {
		step, rest := int32(o.stride[depth]), o.offset[filled:filled*c.sizes[depth]]
		for j, earlier := range o.offset[:len(rest)] {
			rest[j] = earlier + step
		}
		filled *= c.sizes[depth]
	}
}

// enumerate goes on from a labelling of the first level nodes, for which sum holds the tables of the earlier levels.
func (c *combiner) enumerate(level int, sum []float64) {
	for k := range c.operands[:len(c.operands)-1] {
		o := &c.operands[k]
		if o.level == level {
			next := c.sums[(level+1)*c.block:][:c.block]
			addGathered(next, sum, o.table[o.base:], o.offset, o.weight)
			sum = next
			c.meter.Spent += int64(c.block)
		}
	}
	if level == c.outer {
		c.minimiseBlock(sum)
		return
	}
	for label := 0; label < c.sizes[level] && !c.meter.Stopped; label++ {
		c.enumerate(level+1, sum)
		c.moveBases(level, 1)
	}
	c.moveBases(level, -c.sizes[level])
}

func (c *combiner) moveBases(depth, steps int) {
	for k := range c.operands {
		c.operands[k].base += steps * c.operands[k].stride[depth]
	}
}

func addGathered(out, sum, table []float64, offset []int32, weight float64) {
	out, sum = out[:len(offset)], sum[:len(offset)]
	for j, at := range offset {
		out[j] = sum[j] + weight*table[at]
	}
}

// minimiseBlock takes a block of sums into the result.
func (c *combiner) minimiseBlock(sum []float64) {
	result := &c.operands[len(c.operands)-1]
	out := result.table[result.base:]
	c.meter.Spend(len(sum))
	switch c.run {
	case 0:
		for j, at := range result.offset {
			out[at] = min(out[at], sum[j])
		}
	case 1:
		copy(out, sum)
	case 2:
		for j := range out[:len(sum)/2] {
			out[j] = min(sum[2*j], sum[2*j+1])
		}
	default:
		for j := range len(sum) / c.run {
			out[j] = slices.Min(sum[j*c.run:][:c.run])
		}
	}
}
