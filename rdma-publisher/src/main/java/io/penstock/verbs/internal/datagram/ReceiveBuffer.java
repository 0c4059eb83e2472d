package io.penstock.verbs.internal.datagram;

import io.penstock.PenstockException;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.reactor.UnicastQueue;
import io.penstock.internal.wire.Frame;
import io.penstock.verbs.Datagram;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** The messages of one id, which wait within a window for one subscriber at a time. */
final class ReceiveBuffer {
  private final int window;
  private final UnicastQueue<Datagram> queue;
  private int usedBytes;

  ReceiveBuffer(ProgressLoop loop, int id, int window) {
    this.window = window;
    queue = new UnicastQueue<>(loop, "id " + id, taken -> usedBytes -= charge(taken));
  }

  Flux<Datagram> asFlux() {
    return queue.asFlux();
  }

  /** An empty buffer takes any message, so that no window is too small for one. */
  boolean hasRoom(int length) {
    return queue.size() == 0 || length + Frame.MESSAGE_CHARGE <= window - usedBytes;
  }

  void add(Datagram datagram) {
    usedBytes += charge(datagram);
    queue.add(datagram);
  }

  /** Ends each subscriber, present and future, once it has had what is here. */
  void end(@Nullable PenstockException cause) {
    queue.end(cause);
  }

  private static int charge(Datagram datagram) {
    return datagram.message().length + Frame.MESSAGE_CHARGE;
  }
}
