package io.penstock.verbs.internal.device;

import io.penstock.PenstockException.Reason;
import io.penstock.spi.EventLoop;
import io.penstock.spi.os.Errno;
import io.penstock.spi.os.Libc;
import io.penstock.spi.os.Natives;

/** Prepares the libraries' descriptors for a progress thread. */
public final class Descriptors {
  private static final int F_GETFL = 3;
  private static final int F_SETFL = 4;
  private static final int O_NONBLOCK = 0x800;

  private Descriptors() {}

  /** Makes the descriptor non-blocking, and watches it. */
  public static EventLoop.Handle watch(EventLoop loop, int descriptor, Runnable onReadable) {
    Libc libc = Natives.libc();
    int flags = libc.fcntl(descriptor, F_GETFL, 0);
    if (flags < 0 || libc.fcntl(descriptor, F_SETFL, flags | O_NONBLOCK) < 0) {
      throw Errno.failure(Reason.TRANSPORT_ERROR, "fcntl");
    }
    return loop.watch(descriptor, onReadable);
  }
}
