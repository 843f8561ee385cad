"""Uses that could crash or deadlock an interpreter."""

import gc
import sys
import weakref

import hwpick
import pytest
from support import AMPLE_S, by_name, calibrate, pair, run_script, steady_timer, verdict


def test_a_context_can_be_closed_while_it_is_in_use():
    run_script("""
        op = pair(context, len, lambda data: context.close() or len(data))
        assert not verdict(calibrate(op)) and op(b"abc") == 3
        other = hwpick.Context()
        assert other.tune(lambda x: other.close() or x, {"x": [2, 1]}).best == {"x": 1}
    """)


def test_a_closed_context_refuses_new_work():
    with hwpick.Context() as context:
        op = by_name(context)
    context.close()
    assert op("") == "small"
    with pytest.raises(ValueError, match="closed"):
        context.probe()


def test_callbacks_may_change_the_operation_that_is_running():
    run_script("""
        def meddle(data):
            if len(op.variants) < 5:
                op.variant(f"v{len(op.variants)}")(len)
            op.disable("other"), op.enable("other"), op.explain(1), context.save_profile()
            return len(data)

        op = pair(context, len, len, size=meddle)
        assert op(b"abc") == 3
        op = pair(context, len, meddle)
        assert not verdict(calibrate(op, max=2, progress=lambda progress: op.routes()))
        assert len(op.variants) == 5
    """)


def test_a_variant_may_itself_calibrate(context):
    inner = pair(hwpick.Context("inner"), len, lambda data: -1)

    def variant(data):
        assert inner.calibrate_if_needed(bytes, max=8, budget_s=AMPLE_S, timer=steady_timer())
        return len(data)

    outer = calibrate(pair(context, len, variant), max=2)
    assert verdict(inner) and not verdict(outer) and outer.explain(1).source == "measured"


def test_threads_that_calibrate_on_first_use_all_get_their_turn():
    run_script("""
        import time
        from concurrent.futures import ThreadPoolExecutor

        def start(name):
            op = context.dispatch(name)(len)
            op.variant("other")(lambda data: len(data))
            op.calibrate_if_needed(lambda n: time.sleep(0.001) or bytes(n), max=4, budget_s=AMPLE_S,
                                   timer=steady_timer())
            return op.explain(1).source

        with ThreadPoolExecutor(4) as pool:
            assert set(pool.map(start, "abcd")) == {"measured"}
    """)


def test_declaring_inside_a_callback_loses_no_message(context, caplog):
    calibrate(pair(context, len, lambda data: -1), lambda n: by_name(context, "new") and bytes(n))
    assert "other is rejected" in caplog.text


def test_a_log_handler_may_call_back_in():
    run_script("""
        import logging

        class Handler(logging.Handler):
            def emit(self, record):
                seen.append((op(b"abc"), op.explain(1).variant, context.fact("cpu.threads")))

        seen = []
        op = pair(context, len, lambda data: -1)
        logging.getLogger("hwpick").addHandler(Handler())
        logging.getLogger("hwpick").setLevel(logging.DEBUG)
        calibrate(op)
        assert (seen[0][0], seen[-1][0]) == (-1, 3)
    """)


def test_endless_recursion_is_an_exception():
    run_script("""
        for through in (lambda op: op, lambda op: lambda data: op(data)):
            op = context.dispatch("op")(len)
            op.variant("again")(through(op))
            try:
                op("")
            except RecursionError:
                continue
            sys.exit("it returned")
    """)


def test_a_long_chain_of_dispatchers_is_freed():
    run_script("""
        import threading

        def chain():
            op = len
            for _ in range(3000):
                op = context.dispatch("op", dims=())(op)
                op.eligible("reference")

        threading.stack_size(1 << 20)
        threading.Thread(target=chain).start()
    """)


def test_cycles_are_collected(context):
    def make():
        holder = []
        op = pair(context, lambda data=holder: 0, lambda: op, size=lambda data: len(op.variants))
        holder.append(op)
        assert op() is op
        return weakref.ref(op)

    handle = context._open
    references = sys.getrefcount(handle)
    collected = make()
    gc.collect()
    assert collected() is None
    assert references == sys.getrefcount(handle)


def test_calls_leak_no_objects(context):
    op = pair(context, len, lambda data: 1 // len(data), size=lambda data: (len(data),))
    op.force("other")

    def work():
        op("a"), op.explain(1), op.routes(), context.probe(), context.identify("Tesla T4")
        context.tune(lambda x: x, {"x": [1, 2]})
        calibrate(op, max=1)
        with pytest.raises(ZeroDivisionError):
            op("")
        with pytest.raises(hwpick.NotFoundError):
            context.load_profile("absent")

    def blocks_after(rounds):
        for _ in range(rounds):
            work()
        sys._clear_type_cache()
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(30)
    assert blocks_after(200) - before < 100


def test_threads_and_forks_share_a_context():
    run_script("""
        import logging, os, signal, threading, warnings
        from concurrent.futures import ThreadPoolExecutor
        warnings.simplefilter("ignore", DeprecationWarning)
        # A buffered file's own lock does not survive fork().
        logging.basicConfig(level=logging.DEBUG, handlers=[logging.NullHandler()])
        sys.setswitchinterval(1e-5)
        op = pair(context, len, lambda data: len(data))
        done = threading.Event()

        def repeat(job):
            while not done.is_set():
                job()

        jobs = [lambda: calibrate(op, max=2), lambda: calibrate(op, max=3), context.save_profile,
                lambda: (op.disable("other"), op.enable("other")), lambda: op(b"abc"),
                lambda: by_name(context, "brief")("")]
        with ThreadPoolExecutor(len(jobs)) as pool:
            running = [pool.submit(repeat, job) for job in jobs]
            try:
                for _ in range(20):
                    child = os.fork()
                    if not child:
                        signal.alarm(60)
                        op.force("reference")
                        os._exit(op(b"abc") + len(by_name(context, "new")("")))
                    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 8
            finally:
                done.set()
            for job in running:
                job.result()
    """)


def test_the_interpreter_can_exit_while_hwpick_is_in_use():
    done = run_script("""
        import threading

        class Late:
            def __del__(self):
                self.write(self.op(""))

        late = Late()
        late.op, late.write, late.cycle = by_name(context, "late"), sys.stdout.write, late
        late.op("")
        started = threading.Barrier(3)

        def forever(job):
            job()
            started.wait()
            while True:
                job()

        op = pair(context, len, len)
        for job in (lambda: calibrate(op), context.save_profile):
            threading.Thread(target=forever, args=[job], daemon=True).start()
        started.wait()
        del late
    """)
    assert (done.stdout, done.stderr) == ("small", "")


def test_a_dispatcher_that_was_never_initialised_raises():
    with pytest.raises(AttributeError):
        hwpick.Dispatcher.__new__(hwpick.Dispatcher)("")
