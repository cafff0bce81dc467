import threading
import time

from haltwire.runtime.offloading import TRIED_INLINE_BYTES, Optimist


def thread_after(cpu_s):
    end_s = time.thread_time() + cpu_s
    while time.thread_time() < end_s:
        pass
    return threading.current_thread()


async def test_work_stays_on_the_loop_unless_it_is_large_or_has_just_proved_slow():
    optimist, loop = Optimist(), threading.current_thread()

    assert await optimist.do(TRIED_INLINE_BYTES + 1, thread_after, 0) is not loop
    assert await optimist.do(TRIED_INLINE_BYTES, thread_after, 0.1) is loop
    assert await optimist.do(TRIED_INLINE_BYTES, thread_after, 0) is not loop
