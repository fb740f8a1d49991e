// What the bindings share. Their functions that return an int return 0 on failure, unless they say otherwise.
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// For lists of X(result, name, parameters): a table of function pointers, and the statements that fill it.
#define DECLARE(result, name, parameters) result(*name) parameters;
#define BIND(result, name, parameters) \
	if (!(*(void **)&api->name = dlsym(library, #name))) return "it has no function " #name;

typedef const double *reals;
typedef const int *indices;

// Sparse vectors. Vector k has the entries start[k] to start[k + 1].
typedef struct {
	int count, entries;
	indices start, index;
	reals value;
} vectors;

typedef struct model model;

// What a library does to a model. The last may be missing, if its callbacks poll model_stopped.
typedef struct {
	int (*set_costs)(void *solver, int n, indices columns, reals cost);
	int (*set_bounds)(void *solver, int n, indices columns, reals lower, reals upper);
	int (*add_rows)(void *solver, reals lower, reals upper, vectors v);
	int (*add_columns)(void *solver, reals cost, reals lower, reals upper, vectors v);
	int (*delete_rows)(void *solver, int n, indices rows);
	void (*start_log)(model *m);
	void (*destroy)(void *solver);
	void (*stop)(void *solver, int stop);
} methods;

// A model is a library's own object, and the memory through which Go and its callbacks talk during a solve.
struct model {
	const methods *methods;
	void *solver;
	int columns;                       // of a MIP
	int32_t stop;                      // atomic
	uintptr_t log;                     // a handle for mrfoptLog, or 0
	double absolute_gap, relative_gap; // for lp_solve's callback
	pthread_mutex_t lock;              // guards the rest
	double objective, bound;
	double *x; // the incumbent
};

extern void mrfoptLog(uintptr_t handle, char *text); // in log.go

static inline model *model_new(void) {
	model *m = calloc(1, sizeof *m);
	if (!m) abort();
	pthread_mutex_init(&m->lock, NULL);
	m->objective = INFINITY;
	m->bound = -INFINITY;
	return m;
}

static inline void model_free(model *m) {
	if (m->solver) m->methods->destroy(m->solver);
	pthread_mutex_destroy(&m->lock);
	free(m->x);
	free(m);
}

// Go cannot call a pointer to a function.
static inline int model_set_costs(model *m, int n, indices columns, reals cost) {
	return m->methods->set_costs(m->solver, n, columns, cost);
}

static inline int model_set_bounds(model *m, int n, indices columns, reals lower, reals upper) {
	return m->methods->set_bounds(m->solver, n, columns, lower, upper);
}

static inline int model_add_rows(model *m, reals lower, reals upper, vectors v) {
	return m->methods->add_rows(m->solver, lower, upper, v);
}

static inline int model_add_columns(model *m, reals cost, reals lower, reals upper, vectors v) {
	return m->methods->add_columns(m->solver, cost, lower, upper, v);
}

static inline int model_delete_rows(model *m, int n, indices rows) { return m->methods->delete_rows(m->solver, n, rows); }

static inline void model_start_log(model *m, uintptr_t log) {
	m->log = log;
	m->methods->start_log(m);
}

static inline void model_stop(model *m, int stop) {
	__atomic_store_n(&m->stop, stop, __ATOMIC_RELAXED);
	if (m->methods->stop) m->methods->stop(m->solver, stop);
}

static inline int model_stopped(model *m) { return __atomic_load_n(&m->stop, __ATOMIC_RELAXED); }

// Records an incumbent if it is the best so far.
static inline void model_point(model *m, double objective, const double *x) {
	pthread_mutex_lock(&m->lock);
	double *copy = objective < m->objective ? realloc(m->x, m->columns * sizeof *x) : NULL;
	if (copy) {
		m->x = memcpy(copy, x, m->columns * sizeof *x);
		m->objective = objective;
	}
	pthread_mutex_unlock(&m->lock);
}

static inline void model_bound(model *m, double bound) {
	pthread_mutex_lock(&m->lock);
	if (bound > m->bound && isfinite(bound)) m->bound = bound;
	pthread_mutex_unlock(&m->lock);
}

static inline int model_best(model *m, double *x, double *bound) {
	pthread_mutex_lock(&m->lock);
	int found = m->x != NULL;
	if (found) memcpy(x, m->x, m->columns * sizeof *x);
	*bound = m->bound;
	pthread_mutex_unlock(&m->lock);
	return found;
}
