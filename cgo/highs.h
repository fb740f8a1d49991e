// The part of HiGHS's C interface in use, for builds with 32-bit integers.
#include "glue.h"

typedef void (*highs_callback)(int, const char *, const void *, int *, void *);
typedef const double *reals;
typedef const int *indices;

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

static char *highs_bind(void *library) {
	highs_api *api = &highs;
	HIGHS_FUNCTIONS(BIND)
	return NULL;
}

typedef struct { int major, minor, patch, int_size; } highs_build;

static highs_build highs_describe(void) {
	return (highs_build){highs.Highs_versionMajor(), highs.Highs_versionMinor(), highs.Highs_versionPatch(),
		highs.Highs_getSizeofHighsInt(NULL)};
}

enum { LOGGING = 0, SIMPLEX_INTERRUPT = 1, IPM_INTERRUPT = 2, MIP_IMPROVING_SOLUTION = 4, MIP_INTERRUPT = 6 };

typedef struct {
	void *model;
	monitor *monitor;
	int columns; // of the model as passed
} highs_instance;

static const double *highs_item(const void *out, const char *name) {
	return highs.Highs_getCallbackDataOutItem(out, name);
}

// The interrupt flag is the first field of HiGHS's input struct. It keeps its value between runs.
static void highs_called(int type, const char *message, const void *out, int *interrupt, void *data) {
	highs_instance *h = data;
	if (type == LOGGING) {
		mrfoptLog(h->monitor->log, (char *)message);
		return;
	}
	if (type == MIP_IMPROVING_SOLUTION) {
		monitor_point(h->monitor, *highs_item(out, "objective_function_value"), highs_item(out, "mip_solution"),
			h->columns);
		if (interrupt) *interrupt = 0;
		return;
	}
	if (type == MIP_INTERRUPT) monitor_bound(h->monitor, *highs_item(out, "mip_dual_bound"));
	if (interrupt) *interrupt = monitor_stopped(h->monitor);
}

static highs_instance *highs_new(monitor *m) {
	highs_instance *h = calloc(1, sizeof *h);
	if (!h) abort();
	h->model = highs.Highs_create();
	h->monitor = m;
	highs.Highs_setStringOptionValue(h->model, "output_flag", "false");
	highs.Highs_setCallback(h->model, highs_called, h);
	highs.Highs_startCallback(h->model, SIMPLEX_INTERRUPT);
	highs.Highs_startCallback(h->model, IPM_INTERRUPT);
	highs.Highs_startCallback(h->model, MIP_IMPROVING_SOLUTION);
	highs.Highs_startCallback(h->model, MIP_INTERRUPT);
	return h;
}

static void highs_free(highs_instance *h) {
	highs.Highs_destroy(h->model);
	free(h);
}

static int highs_clear(highs_instance *h) { return highs.Highs_clearModel(h->model); }

static int highs_set_option(highs_instance *h, const char *name, const char *value) {
	return highs.Highs_setStringOptionValue(h->model, name, value);
}

static int highs_start_log(highs_instance *h) {
	highs_set_option(h, "log_to_console", "false");
	highs_set_option(h, "output_flag", "true");
	return highs.Highs_startCallback(h->model, LOGGING);
}

static int highs_option_count(highs_instance *h) { return highs.Highs_getNumOptions(h->model); }

// The caller frees the name.
static char *highs_option_name(highs_instance *h, int index) {
	char *name = NULL;
	highs.Highs_getOptionName(h->model, index, &name);
	return name;
}

static int highs_pass(highs_instance *h, double offset, int columns, reals cost, reals lower, reals upper,
	indices integrality, int rows, reals row_lower, reals row_upper, int entries, indices start, indices index, reals value,
	int q_entries, indices q_start, indices q_index, reals q_value) {
	enum { BY_ROWS = 2, TRIANGULAR = 1, MINIMISE = 1 };
	h->columns = columns;
	return highs.Highs_passModel(h->model, columns, rows, entries, q_entries, BY_ROWS, TRIANGULAR, MINIMISE, offset,
		cost, lower, upper, row_lower, row_upper, start, index, value, q_start, q_index, q_value, integrality);
}

static int highs_set_costs(highs_instance *h, int n, indices columns, reals cost) {
	return highs.Highs_changeColsCostBySet(h->model, n, columns, cost);
}

static int highs_set_bounds(highs_instance *h, int n, indices columns, reals lower, reals upper) {
	return highs.Highs_changeColsBoundsBySet(h->model, n, columns, lower, upper);
}

static int highs_add_rows(highs_instance *h, int n, reals lower, reals upper, int entries, indices start,
	indices index, reals value) {
	return highs.Highs_addRows(h->model, n, lower, upper, entries, start, index, value);
}

static int highs_add_columns(highs_instance *h, int n, reals cost, reals lower, reals upper, int entries,
	indices start, indices index, reals value) {
	return highs.Highs_addCols(h->model, n, cost, lower, upper, entries, start, index, value);
}

static int highs_delete_rows(highs_instance *h, int n, indices rows) {
	return highs.Highs_deleteRowsBySet(h->model, n, rows);
}

typedef struct { int result, status, primal, dual, pivots; } highs_outcome;

static highs_outcome highs_run(highs_instance *h, double *x, double *duals) {
	highs_outcome o = {0};
	highs.Highs_zeroAllClocks(h->model); // or the time limit counts earlier runs
	// HiGHS keeps a scheduler for each OS thread, and a run fails if that was made for another number of threads.
	// Goroutines move between OS threads, so only schedulers for one thread may outlast a run.
	int threads = 1;
	highs.Highs_getIntOptionValue(h->model, "threads", &threads);
	if (threads != 1) highs.Highs_resetGlobalScheduler(1);
	o.result = highs.Highs_run(h->model);
	if (threads != 1) highs.Highs_resetGlobalScheduler(1);
	o.status = highs.Highs_getModelStatus(h->model);
	if (o.result < 0) return o;
	highs.Highs_getIntInfoValue(h->model, "primal_solution_status", &o.primal);
	highs.Highs_getIntInfoValue(h->model, "dual_solution_status", &o.dual);
	highs.Highs_getIntInfoValue(h->model, "simplex_iteration_count", &o.pivots);
	highs.Highs_getSolution(h->model, o.primal ? x : NULL, NULL, NULL, o.dual ? duals : NULL);
	return o;
}

static void highs_get_state(highs_instance *h, double *x, double *duals, int *column_status, int *row_status) {
	highs.Highs_getSolution(h->model, x, NULL, NULL, duals);
	highs.Highs_getBasis(h->model, column_status, row_status);
}

// The order matters: setting a solution discards the basis.
static int highs_set_state(highs_instance *h, reals x, indices column_status, indices row_status) {
	int status = highs.Highs_setSolution(h->model, x, NULL, NULL, NULL);
	return status < 0 ? status : highs.Highs_setBasis(h->model, column_status, row_status);
}

static double highs_mip_bound(highs_instance *h) {
	double bound;
	return highs.Highs_getDoubleInfoValue(h->model, "mip_dual_bound", &bound) == 0 ? bound : -INFINITY;
}
