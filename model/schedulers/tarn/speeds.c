/* model/schedulers/tarn/speeds.c: learns from reports what scans cost and which hosts are slow. */
#include "model/schedulers/tarn/planner.h"

/* Until something has been measured. Only its ratio to the declared rates matters. */
static const double GUESSED_CPU_RATE = 100e6, GUESSED_TASK_S = 1;
/* A guess weighs as much as this many bytes, so the first report outweighs it. */
static const double GUESS_BYTES = 1e-3;
/* How much of the past each observation keeps. */
static const double HOST_MEMORY = 0.85, SCAN_MEMORY = 0.99;
/* A host's declared speed counts as this many observations. */
static const double DECLARED_WEIGHT = 0.3;
static const double MAX_SLOWNESS = 1000;
/* Forecasts of reads are rough, so a smaller miss says nothing about the hardware. */
static const double READ_TOLERANCE = 1.5;

static void observe(tn_ratio *ratio, double memory, double above, double below) {
    if (below > 0)
        *ratio = (tn_ratio){memory * ratio->above + above, memory * ratio->below + below};
}

static tn_ratio guess(double value) {
    return (tn_ratio){value * GUESS_BYTES, GUESS_BYTES};
}

void tn_speeds_start(tn_planner *self) {
    self->costs =
        (tn_byte_costs){guess(1 / GUESSED_CPU_RATE), guess(1 / GUESSED_CPU_RATE), guess(1)};
    self->task_s = guess(GUESSED_TASK_S);
    for (tarn_host_id host = 0; host < self->context->cluster->n_hosts; host++) {
        tn_host_state *state = &self->hosts[host];
        state->cpu_slowness = state->disk_slowness = state->fetch_slowness =
            (tn_ratio){DECLARED_WEIGHT, DECLARED_WEIGHT};
    }
}

tn_byte_costs tn_speeds_first_guess(const tn_planner *self) {
    return (tn_byte_costs){guess(tn_ratio_value(self->costs.cpu_s)),
                           guess(tn_ratio_value(self->costs.slot_s)),
                           guess(tn_ratio_value(self->costs.read))};
}

static void learn_slowness(tn_ratio *slowness, double seen) {
    observe(slowness, HOST_MEMORY, CLAMP(seen, 1, MAX_SLOWNESS), 1);
}

static void learn_reading(tn_planner *self, const tarn_report *report,
                          const tn_task_forecast *task) {
    if (report->was_cached || task->expects_hit || task->read_s <= 0)
        return;
    tn_ratio *slowness = report->replica ? &self->hosts[report->replica->host].disk_slowness
                                         : &self->hosts[report->worker].fetch_slowness;
    if (report->replica && !task->disk) /* any of its pieces may have been the slow one */
        return;
    double miss = report->read_seconds / task->read_s;
    if (miss > 1)
        miss = MAX(1, miss / READ_TOLERANCE);
    learn_slowness(slowness, miss * task->slowness);
}

static void learn_costs(tn_byte_costs *costs, const tarn_report *report, double bytes,
                        double cpu_s) {
    observe(&costs->cpu_s, SCAN_MEMORY, cpu_s, bytes);
    observe(&costs->slot_s, SCAN_MEMORY, report->read_seconds + report->compute_seconds, bytes);
    observe(&costs->read, SCAN_MEMORY, (double)report->read_bytes, bytes);
}

void tn_speeds_learn(tn_planner *self, const tarn_report *report, const tn_task_forecast *task) {
    const tarn_scan *scan = self->context->scan(self->context, report->range);
    tn_scan_state *state = scan->state;
    double bytes = (double)tn_scan_range(scan, report->range)->bytes;
    tn_ratio *slowness = &self->hosts[report->worker].cpu_slowness;
    double cpu_s =
        report->compute_seconds * tn_planner_host(self, report->worker)->core_speed / task->sharing;
    double usual_s = bytes * tn_ratio_value(state->costs.cpu_s);
    if (state->is_measured && usual_s > 0)
        learn_slowness(slowness, cpu_s / usual_s);
    if (state->is_measured)
        learn_reading(self, report, task);
    cpu_s /= tn_ratio_value(*slowness);

    learn_costs(&state->costs, report, bytes, cpu_s);
    learn_costs(&self->costs, report, bytes, cpu_s);
    observe(&self->task_s, SCAN_MEMORY, report->read_seconds + report->compute_seconds, 1);
    self->is_measured = state->is_measured = true;
    tn_waiting_reprice(self, state);
}

/* A copy that loses to its backup reports no times, and its worker would be trusted again. */
void tn_speeds_learn_from_defeat(tn_planner *self, tarn_host_id worker,
                                 const tn_task_forecast *task) {
    double lateness = (self->context->now - task->start_s) / (task->read_s + task->compute_s);
    tn_ratio *slowness = &self->hosts[worker].cpu_slowness;
    if (lateness > READ_TOLERANCE)
        learn_slowness(slowness, lateness * tn_ratio_value(*slowness));
}

/* The task is taken to be half way through its computing. */
static void revise_overdue(tn_planner *self, tarn_host_id worker, tn_task_forecast *task) {
    const tarn_scan *scan = self->context->scan(self->context, task->range);
    tn_scan_state *state = scan ? scan->state : NULL;
    double computed_s = self->context->now - task->start_s - task->read_s;
    if (!state || state->is_measured || computed_s <= task->compute_s)
        return;
    self->sum_of_ends_s += 2 * computed_s - task->compute_s;
    task->compute_s = 2 * computed_s;
    double bytes = MAX((double)tn_scan_range(scan, task->range)->bytes, 1);
    double cpu_s = task->compute_s / task->sharing * tn_planner_host(self, worker)->core_speed;
    state->costs.cpu_s = guess(MAX(tn_ratio_value(state->costs.cpu_s), cpu_s / bytes));
}

/* A sender's backlog drains only in the forecasts, while its reads stay unreported. So overdue
 * reads are booked again, as slow as they have been so far. */
static void rebook_overdue(tn_planner *self, tarn_host_id worker, const tn_task_forecast *task) {
    const tarn_context *context = self->context;
    double lateness = (context->now - task->start_s) / (task->read_s + task->compute_s);
    const tarn_scan *scan = context->scan(context, task->range);
    if (!scan || !task->disk || task->replica->host == worker || task->read_s <= 0 ||
        lateness <= READ_TOLERANCE)
        return;
    tn_host_state *sender = &self->hosts[task->replica->host];
    if (sender->overdue_at_s != context->now)
        sender->overdue_s = 0;
    sender->overdue_at_s = context->now;
    double bytes = (double)tn_scan_range(scan, task->range)->bytes *
                   tn_ratio_value(((const tn_scan_state *)scan->state)->costs.read);
    sender->overdue_s += lateness * bytes / tn_planner_host(self, sender->id)->nic_rate;
    sender->nic_out_free_s = MAX(sender->nic_out_free_s, context->now + sender->overdue_s);
}

void tn_speeds_learn_from_silence(tn_planner *self) {
    for (uint32_t i = 0; i < self->busy.n; i++) {
        GArray *tasks = self->hosts[self->busy.ids[i]].tasks;
        for (guint t = 0; t < tasks->len; t++) {
            tn_task_forecast *task = &g_array_index(tasks, tn_task_forecast, t);
            revise_overdue(self, self->busy.ids[i], task);
            rebook_overdue(self, self->busy.ids[i], task);
        }
    }
}
