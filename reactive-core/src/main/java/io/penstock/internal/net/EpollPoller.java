package io.penstock.internal.net;

import io.penstock.PenstockException.Reason;
import io.penstock.spi.EventLoop;
import io.penstock.spi.ServerSocket;
import io.penstock.spi.Socket;
import io.penstock.spi.os.Errno;
import io.penstock.spi.os.Libc;
import io.penstock.spi.os.Natives;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A poller on epoll and an eventfd. */
final class EpollPoller implements Poller {
  private static final int CLOEXEC = 0x80000;
  private static final int NONBLOCK = 0x800;
  private static final int EPOLLIN = 1;
  private static final int EPOLLOUT = 4;
  private static final int ADD = 1;
  private static final int DELETE = 2;
  private static final int MODIFY = 3;
  private static final int MAX_EVENTS = 128;

  /** {@code epoll_event} is packed on x86-64 only. */
  private static final int EVENT_SIZE = "amd64".equals(System.getProperty("os.arch")) ? 12 : 16;

  private static final int EVENT_DATA = EVENT_SIZE - 8;
  private static final int CHANGE = MAX_EVENTS * EVENT_SIZE;
  private static final int ONE = CHANGE + 16;
  private static final int DRAINED = ONE + 8;
  private static final int POLL_OF_WAKE_UP = DRAINED + 8;

  private final Libc libc = Natives.libc();
  private final ByteBuffer memory = Natives.scratch(POLL_OF_WAKE_UP + 8);
  private final long address = Natives.address(memory);
  private final SocketCalls calls = new SocketCalls();
  private final int epoll;
  private final int wakeUp;
  private @Nullable Runnable[] tasks = new Runnable[64];
  private int ready;
  private boolean closed;

  EpollPoller() {
    epoll = libc.epoll_create1(CLOEXEC);
    if (epoll < 0) {
      throw Errno.failure(Reason.OUT_OF_RESOURCES, "epoll_create1");
    }
    wakeUp = libc.eventfd(0, CLOEXEC | NONBLOCK);
    if (wakeUp < 0) {
      int errno = Natives.errno();
      libc.close(epoll);
      throw Errno.failure(Reason.OUT_OF_RESOURCES, "eventfd", errno);
    }
    memory
        .putLong(ONE, 1)
        .putInt(POLL_OF_WAKE_UP, wakeUp)
        .putShort(POLL_OF_WAKE_UP + 4, (short) EPOLLIN);
    // The eventfd stays readable until this task reads it, so a wake-up that comes before
    // epoll_wait is not lost, and many wake-ups cost one read.
    set(wakeUp, false, () -> libc.read(wakeUp, address + DRAINED, 8));
  }

  SocketCalls calls() {
    return calls;
  }

  /** Starts or changes the watch of a descriptor. */
  void set(int descriptor, boolean writable, Runnable task) {
    // Watches are level-triggered: a task may read a bounded amount, and is called again for the
    // rest.
    if (descriptor >= tasks.length) {
      tasks = Arrays.copyOf(tasks, descriptor * 2);
    }
    memory
        .putInt(CHANGE, writable ? EPOLLIN | EPOLLOUT : EPOLLIN)
        .putLong(CHANGE + EVENT_DATA, descriptor);
    if (libc.epoll_ctl(
            epoll, tasks[descriptor] == null ? ADD : MODIFY, descriptor, address + CHANGE)
        < 0) {
      throw Errno.failure(Reason.OUT_OF_RESOURCES, "epoll_ctl");
    }
    tasks[descriptor] = task;
  }

  /** Stops reporting a watched descriptor, unless it fails, until it is {@link #set} again. */
  void mute(int descriptor) {
    memory.putInt(CHANGE, 0).putLong(CHANGE + EVENT_DATA, descriptor);
    libc.epoll_ctl(epoll, MODIFY, descriptor, address + CHANGE);
  }

  void clear(int descriptor) {
    if (descriptor < tasks.length && tasks[descriptor] != null && !closed) {
      tasks[descriptor] = null;
      libc.epoll_ctl(epoll, DELETE, descriptor, address + CHANGE);
    }
  }

  @Override
  public void await(int timeoutMillis) {
    ready = libc.epoll_wait(epoll, address, MAX_EVENTS, timeoutMillis);
  }

  @Override
  public int descriptor() {
    return epoll;
  }

  @Override
  public void dispatch(Executor runner) {
    for (int i = 0; i < ready; i++) {
      // Looked up for each event, because an earlier task of this batch may have cleared the watch.
      // If the number was reused as well, its new task gets a spurious call.
      Runnable task = tasks[(int) memory.getLong(i * EVENT_SIZE + EVENT_DATA)];
      if (task != null) {
        runner.execute(task);
      }
    }
  }

  // Synchronized with close, so that it never writes to a descriptor that was reused.
  @Override
  public synchronized void wakeUp() {
    if (!closed) {
      libc.write(wakeUp, address + ONE, 8);
    }
  }

  @Override
  public void awaitWakeUp() {
    libc.poll(address + POLL_OF_WAKE_UP, 1, -1);
    libc.read(wakeUp, address + DRAINED, 8);
  }

  @Override
  public void yieldCore() {
    libc.sched_yield();
  }

  @Override
  public EventLoop.Handle watch(int descriptor, Runnable onReadable) {
    set(descriptor, false, onReadable);
    AtomicBoolean cancelled = new AtomicBoolean();
    return () -> {
      // Only once: by a second cancel the number may belong to another descriptor's watch.
      if (!cancelled.getAndSet(true)) {
        clear(descriptor);
      }
    };
  }

  @Override
  public Socket connect(SocketAddress target) {
    return own(calls.connect(target), target);
  }

  /** Gives a connection's descriptor its owner, or closes it and throws. */
  Socket own(int descriptor, SocketAddress family) {
    try {
      return new NativeSocket(this, descriptor, family instanceof UnixDomainSocketAddress);
    } catch (OutOfMemoryError e) {
      libc.close(descriptor);
      throw e;
    }
  }

  @Override
  public ServerSocket listen(SocketAddress local) {
    int descriptor = calls.listen(local);
    try {
      return new NativeServerSocket(this, descriptor, local);
    } catch (OutOfMemoryError e) {
      libc.close(descriptor);
      throw e;
    }
  }

  @Override
  public Socket adopt(Socket accepted) {
    return ((NativeSocket) accepted).movedTo(this);
  }

  @Override
  public synchronized void close() {
    closed = true;
    libc.close(wakeUp);
    libc.close(epoll);
  }
}
