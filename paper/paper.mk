# `make paper` runs the paper's experiments and sets it as build/paper/tarn.pdf. docs/paper.md says
# what each part rests on.

PAPER := $(BUILD)/paper
PAPER_SEED ?= 2718
# Validation needs root and half an hour, so a recorded run serves until there is a newer one.
PAPER_VALIDATION ?= $(firstword $(wildcard $(BUILD)/validation/results.json paper/validation.json))
PAPER_ESTIMATORS := starrocks postgres duckdb sample wander-join bayes-net factor-join bound tarn
PAPER_RESULTS := $(addprefix $(PAPER)/,published.json problems.json drawn.json estimates.json \
	$(addsuffix /results.json,slowdown demo estimator-study))

.PHONY: paper paper-pdf

# One job, since nothing may run beside a measurement.
paper:
	@scripts/install-packages.sh build paper
	+@$(SUBMAKE) all
	+@$(MAKE) -j1 paper-pdf

paper-pdf: $(PAPER_RESULTS)
	@PYTHONPATH=benchmarks python3 paper/build.py $(PAPER) --seed $(PAPER_SEED) \
		$(addprefix --validation ,$(PAPER_VALIDATION))

$(PAPER_RESULTS): $(BUILD)/tarn | $(PAPER)/retail

$(PAPER)/retail: $(BUILD)/tarn
	@rm -rf $@
	$(BUILD)/tarn generate -o $@ >/dev/null

# A disagreement is a result, which the paper reports.
$(PAPER)/published.json: scripts/reproduce.py $(wildcard scenarios/published/*)
	scripts/reproduce.py --tarn $(BUILD)/tarn --format json >$@ || test -s $@

$(PAPER)/problems.json: benchmarks/schedulers.py $(wildcard scenarios/scheduling/*.json)
	python3 $< --tarn $(BUILD)/tarn --format json $(filter %.json,$^) >$@

$(PAPER)/drawn.json: benchmarks/schedulers.py $(PAPER)/seed-$(PAPER_SEED)
	python3 $< --tarn $(BUILD)/tarn --format json --draw 30 --seed $(PAPER_SEED) >$@

$(PAPER)/estimates.json: paper/draw_queries.py $(PAPER)/seed-$(PAPER_SEED)
	python3 $< $(PAPER_SEED) >$(PAPER)/drawn.sql
	$(BUILD)/tarn estimate --lake $(PAPER)/retail $(PAPER)/drawn.sql --format json \
		$(addprefix --estimator ,$(PAPER_ESTIMATORS)) >$@

$(PAPER)/seed-%:
	@mkdir -p $(@D) && rm -f $(PAPER)/seed-* && touch $@

$(PAPER)/slowdown/results.json: paper/scenarios/slowdown.json
	$(BUILD)/tarn study $< -o $(@D) >/dev/null

$(PAPER)/estimator-study/results.json: $(wildcard scenarios/estimator-study/*)

$(PAPER)/demo/results.json $(PAPER)/estimator-study/results.json: $(PAPER)/%/results.json: scenarios/%.json
	$(BUILD)/tarn study $< --set lake=$(PAPER)/retail -o $(@D) >/dev/null
