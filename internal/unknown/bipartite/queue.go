package bipartite

// queue is a binary heap of labels, the nearest first. The searches spend half their time here, and container/heap's
// calls through an interface would double that.
type queue []entry

type entry struct {
	distance float64
	label    int32
}

func (q *queue) add(item entry) {
	*q = append(*q, item)
	heap, place := *q, len(*q)-1
	for ; place > 0 && item.distance < heap[(place-1)/2].distance; place = (place - 1) / 2 {
		heap[place] = heap[(place-1)/2]
	}
	heap[place] = item
}

func (q *queue) take() entry {
	heap := *q
	first, item, size := heap[0], heap[len(heap)-1], len(heap)-1
	place := 0
	for child := 1; child < size; child = 2*place + 1 {
		if child+1 < size && heap[child+1].distance < heap[child].distance {
			child++
		}
		if item.distance <= heap[child].distance {
			break
		}
		heap[place], place = heap[child], child
	}
	heap[place], *q = item, heap[:size]
	return first
}
