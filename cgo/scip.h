// The part of SCIP 10's C interface in use: its solver of MIPs, and its interface to the LP solver that it was built with.
#include "glue.h"

#include <stdbool.h>
#include <stdio.h>

typedef void (*scip_printer)(void *, FILE *, const char *);
typedef int (*scip_listener)(void *, void *, void *, void *);

#define SCIP_FUNCTIONS(X) \
	X(int, SCIPmajorVersion, (void)) \
	X(int, SCIPminorVersion, (void)) \
	X(int, SCIPtechVersion, (void)) \
	X(void, SCIPmessageSetErrorPrinting, (scip_printer, void *)) \
	X(int, SCIPmessagehdlrCreate, (void **, unsigned, const char *, unsigned, scip_printer, scip_printer, scip_printer, void *, void *)) \
	X(int, SCIPmessagehdlrRelease, (void **)) \
	X(void *, SCIPmessagehdlrGetData, (void *)) \
	X(int, SCIPsetMessagehdlr, (void *, void *)) \
	X(int, SCIPcreate, (void **)) \
	X(int, SCIPfree, (void **)) \
	X(int, SCIPincludeDefaultPlugins, (void *)) \
	X(void *, SCIPgetParam, (void *, const char *)) \
	X(void **, SCIPgetParams, (void *)) \
	X(int, SCIPgetNParams, (void *)) \
	X(const char *, SCIPparamGetName, (void *)) \
	X(int, SCIPparamGetType, (void *)) \
	X(int, SCIPsetBoolParam, (void *, const char *, unsigned)) \
	X(int, SCIPsetIntParam, (void *, const char *, int)) \
	X(int, SCIPsetLongintParam, (void *, const char *, long long)) \
	X(int, SCIPsetRealParam, (void *, const char *, double)) \
	X(int, SCIPsetCharParam, (void *, const char *, char)) \
	X(int, SCIPsetStringParam, (void *, const char *, const char *)) \
	X(int, SCIPcreateProbBasic, (void *, const char *)) \
	X(int, SCIPaddOrigObjoffset, (void *, double)) \
	X(int, SCIPcreateVarBasic, (void *, void **, const char *, double, double, double, int)) \
	X(int, SCIPaddVar, (void *, void *)) \
	X(int, SCIPreleaseVar, (void *, void **)) \
	X(int, SCIPcreateConsBasicLinear, (void *, void **, const char *, int, void **, reals, double, double)) \
	X(int, SCIPaddCons, (void *, void *)) \
	X(int, SCIPreleaseCons, (void *, void **)) \
	X(int, SCIPincludeEventhdlrBasic, (void *, void **, const char *, const char *, scip_listener, void *)) \
	X(int, SCIPcatchEvent, (void *, uint64_t, void *, void *, int *)) \
	X(int, SCIPtransformProb, (void *)) \
	X(int, SCIPsolve, (void *)) \
	X(int, SCIPinterruptSolve, (void *)) \
	X(int, SCIPgetStage, (void *)) \
	X(int, SCIPgetStatus, (void *)) \
	X(double, SCIPgetDualbound, (void *)) \
	X(void *, SCIPgetBestSol, (void *)) \
	X(double, SCIPgetSolOrigObj, (void *, void *)) \
	X(int, SCIPgetSolVals, (void *, void *, int, void **, double *)) \
	X(int, SCIPlpiCreate, (void **, void *, const char *, int)) \
	X(int, SCIPlpiFree, (void **)) \
	X(double, SCIPlpiInfinity, (void *)) \
	X(int, SCIPlpiAddCols, (void *, int, reals, reals, reals, char **, int, indices, indices, reals)) \
	X(int, SCIPlpiAddRows, (void *, int, reals, reals, char **, int, indices, indices, reals)) \
	X(int, SCIPlpiGetNRows, (void *, int *)) \
	X(int, SCIPlpiDelRowset, (void *, int *)) \
	X(int, SCIPlpiChgBounds, (void *, int, indices, reals, reals)) \
	X(int, SCIPlpiChgObj, (void *, int, indices, reals)) \
	X(int, SCIPlpiSetIntpar, (void *, int, int)) \
	X(int, SCIPlpiSetRealpar, (void *, int, double)) \
	X(int, SCIPlpiInterrupt, (void *, unsigned)) \
	X(int, SCIPlpiSolvePrimal, (void *)) \
	X(int, SCIPlpiSolveDual, (void *)) \
	X(int, SCIPlpiGetIterations, (void *, int *)) \
	X(unsigned, SCIPlpiIsOptimal, (void *)) \
	X(unsigned, SCIPlpiIsPrimalInfeasible, (void *)) \
	X(unsigned, SCIPlpiIsDualInfeasible, (void *)) \
	X(unsigned, SCIPlpiIsObjlimExc, (void *)) \
	X(unsigned, SCIPlpiIsIterlimExc, (void *)) \
	X(int, SCIPlpiGetSol, (void *, double *, double *, double *, double *, double *))

typedef struct { SCIP_FUNCTIONS(DECLARE) } scip_api;
static scip_api scip;

#define OKAY(call) ((call) == 1)

static char *scip_bind(void *library, int *v) {
	scip_api *api = &scip;
	SCIP_FUNCTIONS(BIND)
	scip.SCIPmessageSetErrorPrinting(NULL, NULL); // Failures come back as codes.
	v[0] = scip.SCIPmajorVersion();
	v[1] = scip.SCIPminorVersion();
	v[2] = scip.SCIPtechVersion();
	return NULL;
}

static void *scip_allocate(int count, size_t size) {
	void *memory = calloc(count + 1, size);
	if (!memory) abort();
	return memory;
}

// LPs.

// Returns the lower and then the upper bounds, with the LP solver's own infinity. The caller frees them.
static double *lpi_bounds(void *lp, int n, reals lower, reals upper) {
	double *both = scip_allocate(2 * n, sizeof *both), infinity = scip.SCIPlpiInfinity(lp);
	for (int k = 0; k < n; k++) {
		both[k] = lower[k] < -infinity ? -infinity : lower[k];
		both[n + k] = upper[k] > infinity ? infinity : upper[k];
	}
	return both;
}

static int lpi_set_costs(void *lp, int n, indices columns, reals cost) { return OKAY(scip.SCIPlpiChgObj(lp, n, columns, cost)); }

static int lpi_set_bounds(void *lp, int n, indices columns, reals lower, reals upper) {
	double *both = lpi_bounds(lp, n, lower, upper);
	int ok = OKAY(scip.SCIPlpiChgBounds(lp, n, columns, both, both + n));
	free(both);
	return ok;
}

static int lpi_add_rows(void *lp, reals lower, reals upper, vectors v) {
	double *both = lpi_bounds(lp, v.count, lower, upper);
	int ok = OKAY(scip.SCIPlpiAddRows(lp, v.count, both, both + v.count, NULL, v.entries, v.start, v.index, v.value));
	free(both);
	return ok;
}

static int lpi_add_columns(void *lp, reals cost, reals lower, reals upper, vectors v) {
	double *both = lpi_bounds(lp, v.count, lower, upper);
	int ok = OKAY(scip.SCIPlpiAddCols(lp, v.count, cost, both, both + v.count, NULL, v.entries, v.start, v.index, v.value));
	free(both);
	return ok;
}

// SoPlex keeps the order of the rows that remain, and the driver's check of the duals would show a solver that does not.
static int lpi_delete_rows(void *lp, int n, indices rows) {
	int all = 0;
	scip.SCIPlpiGetNRows(lp, &all);
	int *deleted = scip_allocate(all, sizeof *deleted);
	while (n--) deleted[rows[n]] = 1;
	int ok = OKAY(scip.SCIPlpiDelRowset(lp, deleted));
	free(deleted);
	return ok;
}

// The LP solver's own log can only go to standard output, so lpi_run writes a line in its place.
static void lpi_start_log(model *m) {}

static void lpi_destroy(void *lp) { scip.SCIPlpiFree(&lp); }

static void lpi_stop(void *lp, int stop) { scip.SCIPlpiInterrupt(lp, stop); }

static int lpi_new(model *m) {
	enum { MINIMISE = 1, PRESOLVING = 3, FEASTOL = 6, DUALFEASTOL = 7, TIMING = 16 };
	static const methods lpi_methods = {
		lpi_set_costs, lpi_set_bounds, lpi_add_rows, lpi_add_columns, lpi_delete_rows, lpi_start_log, lpi_destroy, lpi_stop};
	m->methods = &lpi_methods;
	if (!OKAY(scip.SCIPlpiCreate(&m->solver, NULL, "mrfopt", MINIMISE))) return 0;
	scip.SCIPlpiSetIntpar(m->solver, PRESOLVING, 0);
	scip.SCIPlpiSetIntpar(m->solver, TIMING, 0);
	return OKAY(scip.SCIPlpiSetRealpar(m->solver, FEASTOL, 1e-7)) && OKAY(scip.SCIPlpiSetRealpar(m->solver, DUALFEASTOL, 1e-7));
}

enum { LPI_FAILED, LPI_OPTIMAL, LPI_INFEASIBLE, LPI_UNBOUNDED, LPI_CUT_OFF, LPI_ITERATIONS, LPI_STOPPED };

// Returns one of the above, and fills x and duals at an optimum or a limit.
static int lpi_run(model *m, bool primal, double cutoff, int iterations, int *pivots, double *x, double *duals) {
	enum { OBJLIM = 9, LPITLIM = 10 };
	void *lp = m->solver;
	scip.SCIPlpiSetRealpar(lp, OBJLIM, isinf(cutoff) ? scip.SCIPlpiInfinity(lp) : cutoff);
	scip.SCIPlpiSetIntpar(lp, LPITLIM, iterations);
	if (!OKAY(primal ? scip.SCIPlpiSolvePrimal(lp) : scip.SCIPlpiSolveDual(lp))) return LPI_FAILED;
	if (OKAY(scip.SCIPlpiGetIterations(lp, pivots)) && m->log) {
		char line[64];
		snprintf(line, sizeof line, "%s simplex: %d iterations\n", primal ? "primal" : "dual", *pivots);
		mrfoptLog(m->log, line);
	}
	if (scip.SCIPlpiIsPrimalInfeasible(lp)) return LPI_INFEASIBLE;
	if (scip.SCIPlpiIsDualInfeasible(lp)) return LPI_UNBOUNDED;
	int status = scip.SCIPlpiIsOptimal(lp) ? LPI_OPTIMAL
		: scip.SCIPlpiIsObjlimExc(lp)      ? LPI_CUT_OFF
		: scip.SCIPlpiIsIterlimExc(lp)     ? LPI_ITERATIONS
		: model_stopped(m)                 ? LPI_STOPPED
										   : LPI_FAILED;
	return OKAY(scip.SCIPlpiGetSol(lp, NULL, x, duals, NULL, NULL)) || status == LPI_STOPPED ? status : LPI_FAILED;
}

// MIPs.

typedef struct {
	void *scip;
	void **variables; // in the order of the columns, which SCIP's own list does not keep
	double *x;
} scip_mip;

#define SCIP_INFINITY 1e20

static double scip_finite(double value) { return isinf(value) ? copysign(SCIP_INFINITY, value) : value; }

static void scip_logged(void *handler, FILE *file, const char *text) {
	model *m = scip.SCIPmessagehdlrGetData(handler);
	mrfoptLog(m->log, (char *)text);
}

static void scip_start_log(model *m) {
	void *handler, *s = ((scip_mip *)m->solver)->scip;
	if (!OKAY(scip.SCIPmessagehdlrCreate(&handler, 1, NULL, 0, scip_logged, scip_logged, scip_logged, NULL, m))) return;
	scip.SCIPsetMessagehdlr(s, handler);
	scip.SCIPmessagehdlrRelease(&handler);
}

static void scip_destroy(void *solver) {
	scip_mip *mip = solver;
	if (mip->scip) scip.SCIPfree(&mip->scip);
	free(mip->variables);
	free(mip->x);
	free(mip);
}

static int scip_new(model *m) {
	static const methods scip_methods = {.start_log = scip_start_log, .destroy = scip_destroy};
	scip_mip *mip = m->solver = scip_allocate(0, sizeof *mip);
	m->methods = &scip_methods;
	return OKAY(scip.SCIPcreate(&mip->scip)) && OKAY(scip.SCIPsetMessagehdlr(mip->scip, NULL)) &&
		OKAY(scip.SCIPincludeDefaultPlugins(mip->scip));
}

// Sets a parameter to the text, or to the number that the text stands for, which is NaN if there is none.
static int scip_set_option(model *m, const char *name, const char *text, double number) {
	enum { BOOL, INT, LONGINT, REAL, CHAR };
	void *s = ((scip_mip *)m->solver)->scip, *parameter = scip.SCIPgetParam(s, name);
	if (!parameter) return 0;
	switch (scip.SCIPparamGetType(parameter)) {
	case BOOL: return (number == 0 || number == 1) && OKAY(scip.SCIPsetBoolParam(s, name, number));
	case INT: return fabs(number) <= INT32_MAX && number == (int)number && OKAY(scip.SCIPsetIntParam(s, name, number));
	case LONGINT: return fabs(number) < 0x1p63 && number == (long long)number && OKAY(scip.SCIPsetLongintParam(s, name, number));
	case REAL: return !isnan(number) && OKAY(scip.SCIPsetRealParam(s, name, scip_finite(number)));
	case CHAR: return strlen(text) == 1 && OKAY(scip.SCIPsetCharParam(s, name, text[0]));
	default: return OKAY(scip.SCIPsetStringParam(s, name, text));
	}
}

// Returns NULL past the last.
static const char *scip_option_name(model *m, int k) {
	void *s = ((scip_mip *)m->solver)->scip;
	return k < scip.SCIPgetNParams(s) ? scip.SCIPparamGetName(scip.SCIPgetParams(s)[k]) : NULL;
}

static int scip_pass(model *m, double offset, reals cost, reals lower, reals upper, indices whole, reals row_lower,
	reals row_upper, vectors rows) {
	enum { BINARY = 0, INTEGER = 1, CONTINUOUS = 3 };
	scip_mip *mip = m->solver;
	void *s = mip->scip, *made, **members = scip_allocate(m->columns, sizeof *members);
	mip->variables = scip_allocate(m->columns, sizeof *mip->variables);
	mip->x = scip_allocate(m->columns, sizeof *mip->x);
	// Nothing is looked up by name.
	int ok = scip_set_option(m, "misc/usevartable", "", 0) && scip_set_option(m, "misc/useconstable", "", 0) &&
		OKAY(scip.SCIPcreateProbBasic(s, "mrfopt")) && OKAY(scip.SCIPaddOrigObjoffset(s, offset));
	for (int j = 0; ok && j < m->columns; j++) {
		int type = !whole[j] ? CONTINUOUS : lower[j] >= 0 && upper[j] <= 1 ? BINARY : INTEGER;
		ok = OKAY(scip.SCIPcreateVarBasic(s, &made, "x", scip_finite(lower[j]), scip_finite(upper[j]), cost[j], type)) &&
			OKAY(scip.SCIPaddVar(s, mip->variables[j] = made)) && OKAY(scip.SCIPreleaseVar(s, &made));
	}
	for (int i = 0; ok && i < rows.count; i++) {
		int first = rows.start[i], n = rows.start[i + 1] - first;
		for (int e = 0; e < n; e++) members[e] = mip->variables[rows.index[first + e]];
		ok = OKAY(scip.SCIPcreateConsBasicLinear(s, &made, "r", n, members, rows.value + first, scip_finite(row_lower[i]),
				 scip_finite(row_upper[i]))) &&
			OKAY(scip.SCIPaddCons(s, made)) && OKAY(scip.SCIPreleaseCons(s, &made));
	}
	free(members);
	return ok;
}

// Passes the incumbent and the bound on to Go.
static void scip_record(model *m) {
	enum { SOLVING = 9 };
	scip_mip *mip = m->solver;
	void *best = scip.SCIPgetBestSol(mip->scip);
	double objective = best ? scip.SCIPgetSolOrigObj(mip->scip, best) : INFINITY;
	if (objective < m->objective && OKAY(scip.SCIPgetSolVals(mip->scip, best, m->columns, mip->variables, mip->x)))
		model_point(m, objective, mip->x);
	double bound = scip.SCIPgetStage(mip->scip) >= SOLVING ? scip.SCIPgetDualbound(mip->scip) : -INFINITY;
	if (fabs(bound) < SCIP_INFINITY) model_bound(m, bound);
}

static int scip_called(void *s, void *handler, void *event, void *m) {
	enum { PRESOLVING = 5, SOLVING = 9 };
	int stage = scip.SCIPgetStage(s);
	if (stage != PRESOLVING && stage != SOLVING) return 1;
	scip_record(m);
	return model_stopped(m) ? scip.SCIPinterruptSolve(s) : 1;
}

// Returns SCIP's status, which is 0 after a failure.
static int scip_run(model *m) {
	enum { PRESOLVE_ROUND = 0x40000, NODE_FOCUSED = 0x80000, BOUND_IMPROVED = 0x1000000, LP_SOLVED = 0x6000000, BEST_FOUND = 0x10000000 };
	void *handler, *s = ((scip_mip *)m->solver)->scip;
	int ok = OKAY(scip.SCIPincludeEventhdlrBasic(s, &handler, "mrfopt", "", scip_called, NULL)) && OKAY(scip.SCIPtransformProb(s)) &&
		OKAY(scip.SCIPcatchEvent(s, PRESOLVE_ROUND | NODE_FOCUSED | BOUND_IMPROVED | LP_SOLVED | BEST_FOUND, handler, m, NULL)) &&
		OKAY(scip.SCIPsolve(s));
	if (!ok) return 0;
	scip_record(m);
	return scip.SCIPgetStatus(s);
}
