package io.penstock.internal.message;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.memory.Cursor;
import io.penstock.internal.memory.Gather;
import io.penstock.internal.progress.ProgressLoop;
import io.penstock.internal.sys.Sizes;
import java.nio.ByteBuffer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/** Receives one message into slices, and emits its length. */
final class ScatterReader extends Reader<Long> {
  private final Supplier<Inbox> source;
  private final Gather scatter;
  private @Nullable PenstockException problem;
  private boolean retained;

  ScatterReader(
      ProgressLoop loop,
      CoreSubscriber<? super Long> subscriber,
      Supplier<Inbox> source,
      Gather scatter) {
    super(loop, subscriber);
    this.source = source;
    this.scatter = scatter;
    try {
      scatter.check(true);
      scatter.retain();
      retained = true;
    } catch (PenstockException e) {
      problem = e;
    }
  }

  @Override
  protected Inbox find() {
    if (problem != null) {
      throw problem;
    }
    return source.get();
  }

  @Override
  boolean fits(int length) {
    if (length > scatter.length()) {
      fail(
          new PenstockException(
              Reason.TOO_LARGE,
              "the next message has "
                  + Sizes.format(length)
                  + ", and the slices hold "
                  + Sizes.format(scatter.length())
                  + "; it is still there, for a receive with more room"));
      return false;
    }
    return true;
  }

  @Override
  void take(ByteBuffer buffer, int at, int length) {
    Cursor into = new Cursor();
    into.reset(scatter, length);
    into.copy(false, buffer, at, length);
    finish((long) length);
  }

  @Override
  void take(byte[] array, int at, int length) {
    take(ByteBuffer.wrap(array), at, length);
  }

  @Override
  Landing land(Inbox from, Offer offer) {
    return Landing.inSlices(from, offer, this, scatter);
  }

  @Override
  void take(Landing landed) {
    if (landed.recipient() == this) {
      finish((long) landed.length());
    } else {
      take(landed.bytes(), 0, landed.length());
    }
  }

  @Override
  protected void release() {
    if (retained) {
      retained = false;
      scatter.release();
    }
  }
}
