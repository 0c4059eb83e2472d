package io.penstock.internal.receive;

import io.penstock.internal.loop.ProgressLoop;
import java.nio.ByteBuffer;
import java.util.function.Supplier;
import reactor.core.CoreSubscriber;

/**
 * Emits the length of a lane's next message. It is a reader that no message fits, so the message
 * stays.
 */
final class LengthSubscription extends ReceiveSubscription<Long> {
  private final Supplier<ReceiveLane> source;

  LengthSubscription(
      ProgressLoop loop, CoreSubscriber<? super Long> subscriber, Supplier<ReceiveLane> source) {
    super(loop, subscriber);
    this.source = source;
  }

  @Override
  protected ReceiveLane begin() {
    return source.get();
  }

  @Override
  boolean fits(int length) {
    finish((long) length);
    return false;
  }

  @Override
  long demand() {
    return hasDemand() ? 1 : 0;
  }

  @Override
  protected void take(ByteBuffer buffer, int at, int length) {
    throw nothingFits();
  }

  @Override
  void take(byte[] array, int at, int length) {
    throw nothingFits();
  }

  @Override
  void take(RendezvousBuffer landed) {
    throw nothingFits();
  }

  private static IllegalStateException nothingFits() {
    return new IllegalStateException("a lane gave a message to a reader that it did not fit");
  }
}
