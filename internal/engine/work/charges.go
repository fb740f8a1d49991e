package work

// The charges for a step of an algorithm, in about nanoseconds. An entry of a table in an inner loop costs 1.
// They set the engines' shares of the time, and how often the context is looked at.
const (
	Label = 2  // a label, or an entry that takes arithmetic on its index
	Visit = 8  // a node or link in a pass over a model
	Link  = 20 // a link whose term is read
	Term  = 60 // a term that is copied, or an access that is likely to miss the processor's cache
)
