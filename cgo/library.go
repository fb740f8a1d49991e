//go:build cgo && unix

package cgo

/*
#cgo linux LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdio.h>

// dlerror belongs to the thread, so it is read in the same call.
static void *open_library(const char *path, char *message, size_t size) {
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (!library) snprintf(message, size, "%s", dlerror());
	return library;
}
*/
import "C"

import (
	"errors"
	"unsafe"

	"mrfopt/backend"
)

// openLibrary opens a library for the life of the process. bind fills in the parts of its version, or says what is wrong.
func openLibrary(path string, parts int, bind func(library unsafe.Pointer, version *C.int) *C.char) ([]int32, error) {
	var message [1024]C.char
	fault, version := &message[0], make([]int32, parts)
	if library := C.open_library(cString(path), fault, C.size_t(len(message))); library != nil {
		fault = bind(library, ints(version))
	}
	if fault != nil {
		return nil, errors.New(C.GoString(fault))
	}
	return version, nil
}

// integrality returns 1 for each integer column of p and 0 for the others, or nil if it has none.
func integrality(p *backend.Program) (whole []int32) {
	if len(p.Integer) > 0 {
		whole = make([]int32, len(p.Cost))
	}
	for _, j := range p.Integer {
		whole[j] = 1
	}
	return whole
}

func doubles(s []float64) *C.double { return (*C.double)(unsafe.SliceData(s)) }

func ints(s []int32) *C.int { return (*C.int)(unsafe.SliceData(s)) }

// cString returns a copy of s in Go's memory, which C must not keep.
func cString(s string) *C.char { return (*C.char)(unsafe.Pointer(&append([]byte(s), 0)[0])) }
