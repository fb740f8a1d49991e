// The part of lp_solve 5.5's C interface in use. It counts rows and columns from 1, and row 0 is the objective;
// the functions here count from 0.
#include "glue.h"

typedef unsigned char flag;

#define LPSOLVE_FUNCTIONS(X) \
	X(void, lp_solve_version, (int *, int *, int *, int *)) \
	X(void *, make_lp, (int, int)) \
	X(void, delete_lp, (void *)) \
	X(flag, resize_lp, (void *, int, int)) \
	X(void, set_verbose, (void *, int)) \
	X(flag, set_outputfile, (void *, const char *)) \
	X(void, put_logfunc, (void *, void (*)(void *, void *, char *), void *)) \
	X(void, set_mip_gap, (void *, flag, double)) \
	X(void, set_solutionlimit, (void *, int)) \
	X(void, put_msgfunc, (void *, void (*)(void *, void *, int), void *, int)) \
	X(double, get_working_objective, (void *)) \
	X(flag, get_ptr_variables, (void *, double **)) \
	X(void, put_abortfunc, (void *, int (*)(void *, void *), void *)) \
	X(int, get_Nrows, (void *)) \
	X(int, get_Ncolumns, (void *)) \
	X(flag, add_columnex, (void *, int, double *, int *)) \
	X(flag, add_constraintex, (void *, int, double *, int *, int, double)) \
	X(flag, del_constraint, (void *, int)) \
	X(flag, set_rh_range, (void *, int, double)) \
	X(flag, set_rh, (void *, int, double)) \
	X(flag, set_mat, (void *, int, int, double)) \
	X(flag, set_bounds, (void *, int, double, double)) \
	X(flag, set_int, (void *, int, flag)) \
	X(int, solve, (void *)) \
	X(flag, get_variables, (void *, double *)) \
	X(flag, get_ptr_sensitivity_rhs, (void *, double **, double **, double **))

typedef struct { LPSOLVE_FUNCTIONS(DECLARE) } lpsolve_api;
static lpsolve_api lpsolve;
static void *lpsolve_library;

static char *lpsolve_bind(void *library, int *v) {
	lpsolve_api *api = &lpsolve;
	LPSOLVE_FUNCTIONS(BIND)
	lpsolve_library = library;
	lpsolve.lp_solve_version(v, v + 1, v + 2, v + 3);
	lpsolve.delete_lp(lpsolve.make_lp(0, 0)); // the first model sets up globals, without a lock
	return NULL;
}

static double lpsolve_finite(double value) { return isinf(value) ? copysign(1e30, value) : value; }

static int lpsolve_aborted(void *lp, void *m) { return model_stopped(m); }

static int lpsolve_set_mode(void *lp, const char *function, int mode) {
	void (*set)(void *, int) = dlsym(lpsolve_library, function);
	if (set) set(lp, mode);
	return set != NULL;
}

static int lpsolve_set_tolerance(void *lp, const char *function, double tolerance) {
	void (*set)(void *, double) = dlsym(lpsolve_library, function);
	if (set) set(lp, tolerance);
	return set != NULL;
}

static void lpsolve_logged(void *lp, void *m, char *text) { mrfoptLog(((model *)m)->log, text); }

static void lpsolve_start_log(model *m) {
	enum { NORMAL = 4 };
	lpsolve.put_logfunc(m->solver, lpsolve_logged, m);
	lpsolve.set_verbose(m->solver, NORMAL);
}

enum { ROOT_SOLVED = 16, FIRST_INCUMBENT = 128, BETTER_INCUMBENT = 512 };

// lp_solve applies its relative gap as an absolute one, so each incumbent sets the absolute gap anew.
static void lpsolve_improved(void *lp, void *data, int message) {
	model *m = data;
	double *x, objective = lpsolve.get_working_objective(lp);
	if (message == ROOT_SOLVED) {
		model_bound(m, objective);
		return;
	}
	if (lpsolve.get_ptr_variables(lp, &x)) model_point(m, objective, x);
	lpsolve.set_mip_gap(lp, 1, m->absolute_gap + m->relative_gap * fabs(objective));
}

static void lpsolve_prepare_search(void *lp, model *m, double absolute_gap, double relative_gap) {
	m->absolute_gap = absolute_gap;
	m->relative_gap = relative_gap;
	lpsolve.put_msgfunc(lp, lpsolve_improved, m, ROOT_SOLVED | FIRST_INCUMBENT | BETTER_INCUMBENT);
	// With the default of 1, lp_solve prunes by a least step of the objective that it can get wrong (MIP_stepOF).
	lpsolve.set_solutionlimit(lp, 2);
}

static int lpsolve_set_costs(void *lp, int n, indices columns, reals cost) {
	for (int k = 0; k < n; k++)
		if (!lpsolve.set_mat(lp, 0, columns[k] + 1, cost[k])) return 0;
	return 1;
}

static int lpsolve_set_bounds(void *lp, int n, indices columns, reals lower, reals upper) {
	for (int k = 0; k < n; k++)
		if (!lpsolve.set_bounds(lp, columns[k] + 1, lpsolve_finite(lower[k]), lpsolve_finite(upper[k]))) return 0;
	return 1;
}

static int lpsolve_set_integer(void *lp, int n, indices columns, double offset) {
	for (int k = 0; k < n; k++)
		if (!lpsolve.set_int(lp, columns[k] + 1, 1)) return 0;
	return lpsolve.set_rh(lp, 0, offset);
}

// Room for any one of some vectors and a cost, since lp_solve sorts its arguments in place.
typedef struct { int *index; double *value; } lpsolve_work;

static lpsolve_work lpsolve_reserve(vectors v) {
	lpsolve_work w = {malloc((v.entries + 1) * sizeof *w.index), malloc((v.entries + 1) * sizeof *w.value)};
	if (!w.index || !w.value) abort();
	return w;
}

// Copies vector k, counting from 1. Returns the number of entries.
static int lpsolve_vector(vectors v, int k, int *to_index, double *to_value) {
	int count = 0;
	for (int e = v.start[k]; e < v.start[k + 1]; e++, count++) {
		to_index[count] = v.index[e] + 1;
		to_value[count] = v.value[e];
	}
	return count;
}

static int lpsolve_add_rows(void *lp, reals lower, reals upper, vectors v) {
	enum { LE = 1, GE = 2, EQ = 3 };
	lpsolve_work w = lpsolve_reserve(v);
	int ok = 1;
	for (int k = 0; ok && k < v.count; k++) {
		int count = lpsolve_vector(v, k, w.index, w.value);
		int type = lower[k] == upper[k] ? EQ : isinf(upper[k]) && !isinf(lower[k]) ? GE : LE;
		ok = lpsolve.add_constraintex(lp, count, w.value, w.index, type, lpsolve_finite(type == GE ? lower[k] : upper[k]));
		if (ok && type == LE && !isinf(lower[k])) ok = lpsolve.set_rh_range(lp, lpsolve.get_Nrows(lp), upper[k] - lower[k]);
	}
	free(w.index);
	free(w.value);
	return ok;
}

static int lpsolve_add_columns(void *lp, reals cost, reals lower, reals upper, vectors v) {
	lpsolve_work w = lpsolve_reserve(v);
	int ok = 1;
	for (int k = 0; ok && k < v.count; k++) {
		w.index[0] = 0;
		w.value[0] = cost[k];
		int count = 1 + lpsolve_vector(v, k, w.index + 1, w.value + 1);
		ok = lpsolve.add_columnex(lp, count, w.value, w.index) &&
			lpsolve.set_bounds(lp, lpsolve.get_Ncolumns(lp), lpsolve_finite(lower[k]), lpsolve_finite(upper[k]));
	}
	free(w.index);
	free(w.value);
	return ok;
}

static int lpsolve_delete_rows(void *lp, int n, indices rows) {
	while (n--)
		if (!lpsolve.del_constraint(lp, rows[n] + 1)) return 0;
	return 1;
}

static void lpsolve_destroy(void *lp) { lpsolve.delete_lp(lp); }

static int lpsolve_new(model *m, int rows, int columns) {
	static const methods lpsolve_methods = {lpsolve_set_costs, lpsolve_set_bounds, lpsolve_add_rows, lpsolve_add_columns,
		lpsolve_delete_rows, lpsolve_start_log, lpsolve_destroy};
	m->methods = &lpsolve_methods;
	void *lp = m->solver = lpsolve.make_lp(0, 0);
	if (!lp) return 0;
	m->columns = columns;
	lpsolve.set_verbose(lp, 0);
	lpsolve.set_outputfile(lp, "");
	lpsolve.put_abortfunc(lp, lpsolve_aborted, m);
	return lpsolve.resize_lp(lp, rows, columns);
}

// Returns lp_solve's status.
static int lpsolve_run(void *lp, double *x, int rows, double *duals) {
	enum { OPTIMAL = 0, SUBOPTIMAL = 1, NUMFAILURE = 5 };
	int status = lpsolve.solve(lp);
	if (status != OPTIMAL && status != SUBOPTIMAL) return status;
	if (!lpsolve.get_variables(lp, x)) return NUMFAILURE;
	if (status == OPTIMAL && rows) {
		double *all;
		if (!lpsolve.get_ptr_sensitivity_rhs(lp, &all, NULL, NULL)) return NUMFAILURE;
		memcpy(duals, all, rows * sizeof *duals);
	}
	return status;
}
