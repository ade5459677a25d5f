#include "engine/runtime/execution.h"

/* Small enough for hundreds of threads in an address space of 2 GiB. */
enum { STACK_BYTES = 1 << 20 };

void tn_worker_send(tn_worker *worker, tarn_host_id to, tn_message_header header,
                    GByteArray *body) {
    header.from = worker->setup.id;
    worker->setup.transport->send(worker->setup.transport, to, &(tn_message){header, body});
}

/* The driver must hear of the error before it hears of the work that this cuts short. */
void tn_worker_fail(tn_worker *worker, tn_execution *execution, const GError *error) {
    g_autoptr(GByteArray) text = tn_text_body_new(error->message);
    tn_worker_send(worker, TN_DRIVER,
                   (tn_message_header){.kind = TN_MESSAGE_ERROR,
                                       .execution = execution ? execution->id : TN_NO_EXECUTION,
                                       .subject = error->domain == TN_ERROR ? (uint32_t)error->code
                                                                            : TN_ERROR_IO},
                   text);
    if (execution)
        atomic_store(&execution->is_cancelled, true);
}

static bool is_range(tn_work_kind kind) {
    return kind == TN_WORK_BARE_RANGE || kind == TN_WORK_RANGE;
}

static void free_work(gpointer data) {
    tn_work *work = data;
    if (work->kind == TN_WORK_CLOSE && work->execution)
        tn_execution_free(work->execution);
    tn_message_free(work->start);
    g_free(work);
}

static void report_task(tn_worker *worker, uint32_t task, tn_task_report report) {
    tn_worker_send(
        worker, TN_DRIVER,
        (tn_message_header){.kind = TN_MESSAGE_TASK_DONE, .subject = task, .report = report}, NULL);
}

/* Unlocks while the work runs. */
static void run_locked(tn_worker *worker, tn_work *work, size_t thread) {
    g_mutex_unlock(&worker->lock);
    g_autoptr(GError) error = NULL;
    tn_lane *lane = NULL;
    tn_pace_begin(&work->pace);
    if (work->kind == TN_WORK_CLOSE)
        tn_execution_close(g_steal_pointer(&work->execution));
    else if (work->kind == TN_WORK_BARE_RANGE)
        tn_work_run_bare_range(work, &worker->setup, &error);
    else
        tn_work_run(work, lane = tn_execution_lane(work->execution, thread), &error);
    if (!tn_forgive_stop(&error))
        tn_worker_fail(worker, work->execution, error);
    g_mutex_lock(&worker->lock);
    if (is_range(work->kind)) {
        g_hash_table_remove(worker->tasks, GUINT_TO_POINTER(work->start->header.subject));
        work->report.finished = !error && tn_pace_check(&work->pace, NULL);
        report_task(worker, work->start->header.subject, work->report);
    }
    worker->n_busy--;
    worker->n_computing -= !is_range(work->kind);
    if (lane)
        tn_execution_leave_locked(work->execution, work, lane);
}

/* Ranges come last, since other work frees memory and they fill it. */
static tn_work *next_work_locked(tn_worker *worker) {
    if (worker->n_computing < worker->n_compute && worker->other_work.length > 0) {
        worker->n_computing++;
        return g_queue_pop_head(&worker->other_work);
    }
    return g_queue_pop_head(&worker->ranges);
}

static void wake_locked(tn_worker *worker);

static void *serve(void *data) {
    tn_thread *self = data;
    tn_worker *worker = self->worker;
    size_t thread = (size_t)(self - worker->threads);
    tn_lodging *lodging = worker->setup.lodging;
    g_autoptr(GError) error = NULL;
    if (lodging && !lodging->admit_thread(lodging, thread, &error))
        tn_worker_fail(worker, NULL, error);
    G_GNUC_UNUSED g_autofree void *padding =
        worker->setup.pacing ? NULL : tn_memory_prepare_thread();
    g_mutex_lock(&worker->lock);
    while (!worker->is_stopping) {
        tn_work *work = next_work_locked(worker);
        if (!work) {
            g_cond_wait(&worker->wake, &worker->lock);
            continue;
        }
        worker->n_busy++;
        wake_locked(worker);
        run_locked(worker, work, thread);
        free_work(work);
    }
    g_mutex_unlock(&worker->lock);
    return NULL;
}

static void start_thread_locked(tn_worker *worker) {
    tn_thread *thread = &worker->threads[worker->n_started];
    thread->worker = worker;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int failure = pthread_create(&thread->handle, &attributes, serve, thread);
    pthread_attr_destroy(&attributes);
    if (failure == 0) {
        worker->n_started++;
        return;
    }
    g_autoptr(GError) error =
        g_error_new(TN_ERROR, TN_ERROR_LIMIT,
                    "worker %s: cannot start thread %zu: %s; use fewer workers or slots",
                    worker->setup.host->name, worker->n_started + 1, g_strerror(failure));
    tn_worker_fail(worker, NULL, error);
}

static void wake_locked(tn_worker *worker) {
    size_t n_other = MIN(worker->other_work.length, worker->n_compute - worker->n_computing);
    size_t n_ready = worker->ranges.length + n_other;
    if (n_ready == 0 || worker->is_stopping)
        return;
    g_cond_signal(&worker->wake);
    if (worker->n_started < MIN(worker->n_busy + n_ready, worker->n_threads))
        start_thread_locked(worker);
}

tn_work *tn_worker_queue_locked(tn_worker *worker, tn_work_kind kind, tn_execution *execution,
                                tn_live_pipeline *pipeline) {
    tn_work *work = g_new0(tn_work, 1);
    work->kind = kind;
    work->execution = execution;
    work->pipeline = pipeline;
    work->pace = (tn_pace){.pacing = worker->setup.pacing,
                           .host = worker->setup.id,
                           .is_task_cancelled = &work->is_cancelled,
                           .is_query_cancelled = execution ? &execution->is_cancelled : NULL};
    if (execution)
        execution->n_work++;
    if (pipeline)
        pipeline->n_active++;
    g_queue_push_tail(is_range(kind) ? &worker->ranges : &worker->other_work, work);
    wake_locked(worker);
    return work;
}

static void refuse(tn_worker *worker, const tn_message *message) {
    g_autoptr(GError) error = NULL;
    tn_message_refuse(message, &error);
    tn_worker_fail(worker, NULL, error);
}

static void start_task_locked(tn_worker *worker, tn_execution *execution, const tn_message *start) {
    const tn_message_header *header = &start->header;
    bool is_bare = header->execution == TN_NO_EXECUTION;
    if (execution && !tn_execution_is_scan(execution, header->order.pipeline)) {
        refuse(worker, start);
        return;
    }
    tn_live_pipeline *pipeline = execution ? &execution->pipelines[header->order.pipeline] : NULL;
    if (!is_bare && (!pipeline || atomic_load(&pipeline->is_stopped))) {
        report_task(worker, header->subject, (tn_task_report){.finished = pipeline != NULL});
        return;
    }
    tn_work *work = tn_worker_queue_locked(worker, is_bare ? TN_WORK_BARE_RANGE : TN_WORK_RANGE,
                                           execution, pipeline);
    work->start = tn_message_copy(start);
    work->pace.time = work->started_at = tn_clock_now();
    if (is_bare) /* here rather than on its thread, so that disks serve ranges in order of start */
        tn_pace_queue_read(&work->pace, &header->order, header->order.bytes);
    g_hash_table_insert(worker->tasks, GUINT_TO_POINTER(header->subject), work);
}

static void cancel_task_locked(tn_worker *worker, const tn_message_header *header) {
    tn_work *work = g_hash_table_lookup(worker->tasks, GUINT_TO_POINTER(header->subject));
    if (work && (header->kind == TN_MESSAGE_CANCEL || !atomic_load(&work->has_been_read)))
        atomic_store(&work->is_cancelled, true);
}

static void deliver_locked(tn_worker *worker, const tn_message *message);

static void open_locked(tn_worker *worker, tn_execution *execution) {
    worker->last_opened = execution->id;
    g_hash_table_insert(worker->executions, GUINT_TO_POINTER(execution->id), execution);
    tn_execution_advance_locked(execution);
    for (guint n = worker->early_messages.length; n > 0; n--) {
        tn_message *message = g_queue_pop_head(&worker->early_messages);
        deliver_locked(worker, message);
        tn_message_free(message);
    }
}

static void deliver_locked(tn_worker *worker, const tn_message *message) {
    const tn_message_header *header = &message->header;
    tn_execution *execution =
        g_hash_table_lookup(worker->executions, GUINT_TO_POINTER(header->execution));
    if (header->kind == TN_MESSAGE_START) {
        start_task_locked(worker, execution, message);
    } else if (header->kind == TN_MESSAGE_CANCEL || header->kind == TN_MESSAGE_BREAK) {
        cancel_task_locked(worker, header);
    } else if (header->execution > worker->last_opened) {
        g_queue_push_tail(&worker->early_messages, tn_message_copy(message));
    } else if (execution && !execution->is_closed) {
        tn_execution_deliver_locked(execution, message);
    }
}

static void deliver(tn_endpoint *self, const tn_message *message) {
    tn_worker *worker = (tn_worker *)self;
    g_autoptr(GError) error = NULL;
    tn_execution *opened = NULL;
    if (tn_message_check(message, &error) && message->header.kind == TN_MESSAGE_OPEN)
        opened = tn_execution_new(worker, message, &error);
    if (error) {
        tn_worker_fail(worker, NULL, error);
        return;
    }
    g_mutex_lock(&worker->lock);
    if (opened)
        open_locked(worker, opened);
    else if (!worker->is_stopping)
        deliver_locked(worker, message);
    g_mutex_unlock(&worker->lock);
}

/* A range that is paced or fetched waits on its thread, so other work gets threads of its own. */
tn_worker *tn_worker_new(const tn_worker_setup *setup) {
    const tn_host *host = setup->host;
    tn_worker *worker = g_new0(tn_worker, 1);
    worker->endpoint.deliver = deliver;
    worker->setup = *setup;
    worker->budget.limit =
        host->memory_bytes < (double)SIZE_MAX ? (size_t)host->memory_bytes : SIZE_MAX;
    worker->budget.parent = setup->budget;
    worker->io = tn_lake_io_new();
    bool ranges_wait = setup->pacing || setup->lodging;
    worker->n_compute = ranges_wait ? host->cores : MIN(host->cores, host->slots);
    worker->n_threads = worker->n_compute + (ranges_wait ? host->slots : 0);
    worker->threads = g_new0(tn_thread, worker->n_threads);
    worker->tasks = g_hash_table_new(NULL, NULL);
    worker->executions = g_hash_table_new(NULL, NULL);
    return worker;
}

tn_endpoint *tn_worker_endpoint(tn_worker *worker) {
    return &worker->endpoint;
}

size_t tn_worker_peak_bytes(const tn_worker *worker) {
    return atomic_load(&worker->budget.peak);
}

void tn_worker_stop(tn_worker *worker) {
    g_mutex_lock(&worker->lock);
    worker->is_stopping = true;
    GHashTableIter each;
    gpointer value;
    for (g_hash_table_iter_init(&each, worker->tasks); g_hash_table_iter_next(&each, NULL, &value);)
        atomic_store(&((tn_work *)value)->is_cancelled, true);
    for (g_hash_table_iter_init(&each, worker->executions);
         g_hash_table_iter_next(&each, NULL, &value);)
        atomic_store(&((tn_execution *)value)->is_cancelled, true);
    g_cond_broadcast(&worker->wake);
    g_mutex_unlock(&worker->lock);
}

void tn_worker_join(tn_worker *worker) {
    for (size_t i = 0; i < worker->n_started; i++)
        pthread_join(worker->threads[i].handle, NULL);
}

void tn_worker_free(tn_worker *worker) {
    g_queue_clear_full(&worker->ranges, free_work);
    g_queue_clear_full(&worker->other_work, free_work);
    g_queue_clear_full(&worker->early_messages, (GDestroyNotify)tn_message_free);
    g_list_free_full(g_hash_table_get_values(worker->executions),
                     (GDestroyNotify)tn_execution_free);
    g_hash_table_unref(worker->executions);
    g_hash_table_unref(worker->tasks);
    tn_lake_io_free(worker->io);
    g_free(worker->threads);
    g_free(worker);
}
