module mrfopt

go 1.26
