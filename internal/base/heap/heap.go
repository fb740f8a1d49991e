// Package heap is a typed priority queue on container/heap.
package heap

import "container/heap"

// Min holds items, the first in their order at index 0. The zero value is empty.
type Min[T interface{ Before(other T) bool }] []T

func (h Min[T]) Len() int           { return len(h) }
func (h Min[T]) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h Min[T]) Less(i, j int) bool { return h[i].Before(h[j]) }

// Push is never called: Add moves the item itself, which saves an allocation.
func (h *Min[T]) Push(any) {}

// Pop is never called either.
func (h *Min[T]) Pop() any { return nil }

// Add inserts an item.
func (h *Min[T]) Add(item T) {
	*h = append(*h, item)
	heap.Fix(h, len(*h)-1)
}

// Take removes and returns the first item.
func (h *Min[T]) Take() T {
	first, last := (*h)[0], len(*h)-1
	h.Swap(0, last)
	*h = (*h)[:last]
	if last > 0 {
		heap.Fix(h, 0)
	}
	return first
}
