// The part of HiGHS's C interface in use, for builds with 32-bit integers.
#include "glue.h"

typedef void (*highs_callback)(int, const char *, const void *, int *, void *);

#define HIGHS_FUNCTIONS(X) \
	X(int, Highs_versionMajor, (void)) \
	X(int, Highs_versionMinor, (void)) \
	X(int, Highs_versionPatch, (void)) \
	X(int, Highs_getSizeofHighsInt, (const void *)) \
	X(void *, Highs_create, (void)) \
	X(void, Highs_destroy, (void *)) \
	X(int, Highs_clearModel, (void *)) \
	X(int, Highs_setStringOptionValue, (void *, const char *, const char *)) \
	X(int, Highs_getIntOptionValue, (const void *, const char *, int *)) \
	X(int, Highs_getOptionName, (const void *, int, char **)) \
	X(int, Highs_getNumOptions, (const void *)) \
	X(void, Highs_resetGlobalScheduler, (int)) \
	X(int, Highs_passModel, (void *, int, int, int, int, int, int, int, double, reals, reals, reals, reals, reals, \
		indices, indices, reals, indices, indices, reals, indices)) \
	X(int, Highs_changeColsCostBySet, (void *, int, indices, reals)) \
	X(int, Highs_changeColsBoundsBySet, (void *, int, indices, reals, reals)) \
	X(int, Highs_addRows, (void *, int, reals, reals, int, indices, indices, reals)) \
	X(int, Highs_addCols, (void *, int, reals, reals, reals, int, indices, indices, reals)) \
	X(int, Highs_deleteRowsBySet, (void *, int, indices)) \
	X(int, Highs_setCallback, (void *, highs_callback, void *)) \
	X(int, Highs_startCallback, (void *, int)) \
	X(const void *, Highs_getCallbackDataOutItem, (const void *, const char *)) \
	X(int, Highs_zeroAllClocks, (const void *)) \
	X(int, Highs_run, (void *)) \
	X(int, Highs_getModelStatus, (const void *)) \
	X(int, Highs_getIntInfoValue, (const void *, const char *, int *)) \
	X(int, Highs_getDoubleInfoValue, (const void *, const char *, double *)) \
	X(int, Highs_getBasis, (const void *, int *, int *)) \
	X(int, Highs_setBasis, (void *, indices, indices)) \
	X(int, Highs_setSolution, (void *, reals, reals, reals, reals)) \
	X(int, Highs_getSolution, (const void *, double *, double *, double *, double *))

typedef struct { HIGHS_FUNCTIONS(DECLARE) } highs_api;
static highs_api highs;

static char *highs_bind(void *library, int *version) {
	highs_api *api = &highs;
	HIGHS_FUNCTIONS(BIND)
	version[0] = highs.Highs_versionMajor();
	version[1] = highs.Highs_versionMinor();
	version[2] = highs.Highs_versionPatch();
	return highs.Highs_getSizeofHighsInt(NULL) == 4 ? NULL : "its integers do not have 32 bits";
}

enum { LOGGING = 0, SIMPLEX_INTERRUPT = 1, IPM_INTERRUPT = 2, MIP_IMPROVING_SOLUTION = 4, MIP_INTERRUPT = 6 };

static const double *highs_item(const void *out, const char *name) {
	return highs.Highs_getCallbackDataOutItem(out, name);
}

// The interrupt flag is the first field of HiGHS's input struct. It keeps its value between runs.
static void highs_called(int type, const char *message, const void *out, int *interrupt, void *data) {
	model *m = data;
	if (type == LOGGING) {
		mrfoptLog(m->log, (char *)message);
		return;
	}
	if (type == MIP_IMPROVING_SOLUTION) {
		model_point(m, *highs_item(out, "objective_function_value"), highs_item(out, "mip_solution"));
		if (interrupt) *interrupt = 0;
		return;
	}
	if (type == MIP_INTERRUPT) model_bound(m, *highs_item(out, "mip_dual_bound"));
	if (interrupt) *interrupt = model_stopped(m);
}

static int highs_set_costs(void *h, int n, indices columns, reals cost) {
	return highs.Highs_changeColsCostBySet(h, n, columns, cost) >= 0;
}

static int highs_set_bounds(void *h, int n, indices columns, reals lower, reals upper) {
	return highs.Highs_changeColsBoundsBySet(h, n, columns, lower, upper) >= 0;
}

static int highs_add_rows(void *h, reals lower, reals upper, vectors v) {
	return highs.Highs_addRows(h, v.count, lower, upper, v.entries, v.start, v.index, v.value) >= 0;
}

static int highs_add_columns(void *h, reals cost, reals lower, reals upper, vectors v) {
	return highs.Highs_addCols(h, v.count, cost, lower, upper, v.entries, v.start, v.index, v.value) >= 0;
}

static int highs_delete_rows(void *h, int n, indices rows) { return highs.Highs_deleteRowsBySet(h, n, rows) >= 0; }

static int highs_set_option(model *m, const char *name, const char *value) {
	return highs.Highs_setStringOptionValue(m->solver, name, value) >= 0;
}

static void highs_start_log(model *m) {
	highs_set_option(m, "log_to_console", "false");
	highs_set_option(m, "output_flag", "true");
	highs.Highs_startCallback(m->solver, LOGGING);
}

static void highs_destroy(void *h) { highs.Highs_destroy(h); }

static void highs_new(model *m) {
	static const methods highs_methods = {
		highs_set_costs, highs_set_bounds, highs_add_rows, highs_add_columns, highs_delete_rows, highs_start_log, highs_destroy};
	m->methods = &highs_methods;
	m->solver = highs.Highs_create();
	highs_set_option(m, "output_flag", "false");
	highs.Highs_setCallback(m->solver, highs_called, m);
	highs.Highs_startCallback(m->solver, SIMPLEX_INTERRUPT);
	highs.Highs_startCallback(m->solver, IPM_INTERRUPT);
	highs.Highs_startCallback(m->solver, MIP_IMPROVING_SOLUTION);
	highs.Highs_startCallback(m->solver, MIP_INTERRUPT);
}

static int highs_clear(model *m) { return highs.Highs_clearModel(m->solver) >= 0; }

static int highs_option_count(model *m) { return highs.Highs_getNumOptions(m->solver); }

// The caller frees the name.
static char *highs_option_name(model *m, int index) {
	char *name = NULL;
	highs.Highs_getOptionName(m->solver, index, &name);
	return name;
}

static int highs_pass(model *m, double offset, reals cost, reals lower, reals upper, indices integrality,
	reals row_lower, reals row_upper, vectors a, vectors q) {
	enum { BY_ROWS = 2, TRIANGULAR = 1, MINIMISE = 1 };
	return highs.Highs_passModel(m->solver, m->columns, a.count, a.entries, q.entries, BY_ROWS, TRIANGULAR, MINIMISE, offset,
		cost, lower, upper, row_lower, row_upper, a.start, a.index, a.value, q.start, q.index, q.value, integrality) >= 0;
}

typedef struct { int result, status, primal, dual, pivots; } highs_outcome;

static highs_outcome highs_run(model *m, double *x, double *duals) {
	highs_outcome o = {0};
	highs.Highs_zeroAllClocks(m->solver); // or the time limit counts earlier runs
	// HiGHS keeps a scheduler for each OS thread, and a run fails if that was made for another number of threads.
	// Goroutines move between OS threads, so only schedulers for one thread may outlast a run.
	int threads = 1;
	highs.Highs_getIntOptionValue(m->solver, "threads", &threads);
	if (threads != 1) highs.Highs_resetGlobalScheduler(1);
	o.result = highs.Highs_run(m->solver);
	if (threads != 1) highs.Highs_resetGlobalScheduler(1);
	o.status = highs.Highs_getModelStatus(m->solver);
	if (o.result < 0) return o;
	highs.Highs_getIntInfoValue(m->solver, "primal_solution_status", &o.primal);
	highs.Highs_getIntInfoValue(m->solver, "dual_solution_status", &o.dual);
	highs.Highs_getIntInfoValue(m->solver, "simplex_iteration_count", &o.pivots);
	highs.Highs_getSolution(m->solver, o.primal ? x : NULL, NULL, NULL, o.dual ? duals : NULL);
	return o;
}

static void highs_get_state(model *m, double *x, double *duals, int *column_status, int *row_status) {
	highs.Highs_getSolution(m->solver, x, NULL, NULL, duals);
	highs.Highs_getBasis(m->solver, column_status, row_status);
}

// The order matters: setting a solution discards the basis.
static int highs_set_state(model *m, reals x, indices column_status, indices row_status) {
	int status = highs.Highs_setSolution(m->solver, x, NULL, NULL, NULL);
	return status >= 0 && highs.Highs_setBasis(m->solver, column_status, row_status) >= 0;
}

static double highs_mip_bound(model *m) {
	double bound;
	return highs.Highs_getDoubleInfoValue(m->solver, "mip_dual_bound", &bound) == 0 ? bound : -INFINITY;
}
