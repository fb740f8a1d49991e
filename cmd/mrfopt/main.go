// Command mrfopt finds the labels and the degree-bounded graph of least cost in Markov random fields.
package main

import "mrfopt/cli"

func main() { cli.Main() }
