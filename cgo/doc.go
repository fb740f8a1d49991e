// Package cgo binds the C interfaces of HiGHS, SCIP and lp_solve: loading, calls and memory, and nothing else.
//
// The libraries are opened at run time, so building needs neither them nor their headers. Arguments are not checked:
// use the packages under backend. Without cgo, or on a system that has no dlopen, the package is empty.
package cgo
