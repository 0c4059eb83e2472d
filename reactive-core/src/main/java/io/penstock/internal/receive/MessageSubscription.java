package io.penstock.internal.receive;

import io.penstock.Decoder;
import io.penstock.PenstockException;
import io.penstock.internal.codec.BorrowedBuffer;
import io.penstock.internal.codec.CodecCalls;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.reactor.LoopSubscription;
import io.penstock.internal.wire.RunFrame;
import java.nio.ByteBuffer;
import reactor.core.CoreSubscriber;

/**
 * A subscription to the messages of an id or a call.
 *
 * @param <T> what it emits
 */
public abstract class MessageSubscription<T> extends LoopSubscription<T> {
  protected MessageSubscription(ProgressLoop loop, CoreSubscriber<? super T> subscriber) {
    super(loop, subscriber);
  }

  /** Emits the messages of a run while it has demand, and returns how many it has used up. */
  protected final int emitRun(CodecRunner codecs, Decoder<? extends T> decoder, RunFrame run) {
    ByteBuffer packet = run.packet();
    if (packet.isDirect()) {
      return emitInPlace(codecs.lend(packet, run.start(), run.bytes()), decoder, run);
    }
    int taken = 0;
    try {
      for (int at = run.start(); taken < run.count() && hasDemand(); at += run.length(taken - 1)) {
        emit(codecs.decode(decoder, packet, at, run.length(taken++)));
      }
    } catch (PenstockException e) {
      fail(e);
    }
    return taken;
  }

  /** This is the hottest path of a receiver. */
  private int emitInPlace(BorrowedBuffer messages, Decoder<? extends T> decoder, RunFrame run) {
    int count = run.count();
    int taken = 0;
    try {
      while (taken < count && hasDemand()) {
        int length = run.length(taken++);
        emit(
            CodecCalls.ARE_NEEDED
                ? CodecCalls.<T>decode(messages, decoder, length)
                : messages.decode(decoder, length));
      }
    } catch (PenstockException e) {
      fail(e);
    }
    return taken;
  }
}
