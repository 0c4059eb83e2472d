package io.penstock.internal.pending;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import io.penstock.PenstockException;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.operation.Payload;
import io.penstock.internal.reactor.MonoSubscription;
import io.penstock.internal.shared.Loans;
import java.nio.ByteBuffer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/**
 * The subscription of a {@code Mono} that runs one operation.
 *
 * @param <T> what it emits
 */
final class OperationSubscription<T> extends MonoSubscription<T>
    implements InFlightOperation.Owner, InFlightOperation.Reader {
  private final Sender sender;
  private final Router router;

  private final Function<InFlightOperation, @Nullable T> result;

  /** Makes the value of a get, in place of {@link #result}. It is user code. */
  private final @Nullable Decoder<? extends T> decoder;

  /**
   * Dropped once it has an outcome. No bound counts its data while the subscriber waits to hear
   * that.
   */
  private @Nullable InFlightOperation op;

  private boolean decoded;

  private boolean undecoded;

  OperationSubscription(
      Sender sender,
      Router router,
      InFlightOperation op,
      Function<InFlightOperation, @Nullable T> result,
      @Nullable Decoder<? extends T> decoder,
      CoreSubscriber<? super T> subscriber) {
    super(sender.context.loop, subscriber);
    this.sender = sender;
    this.router = router;
    this.op = op;
    this.result = result;
    this.decoder = decoder;
  }

  @Override
  protected void start() {
    InFlightOperation unposted = requireNonNull(op);
    try {
      sender.context.lifecycle.checkOpen();
    } catch (PenstockException e) {
      unposted.fail(e);
    }
    sender.post(router, unposted, this);
  }

  @Override
  protected void stop() {
    closeUntaken();
    if (op == null) {
      return;
    }
    if (op.is(InFlightOperation.State.NEW)) {
      op.discard();
    } else {
      sender.withdraw(op);
    }
  }

  @Override
  public boolean isCancelled() {
    return isOver();
  }

  @Override
  public void onFinished(InFlightOperation finished) {
    if (decoded) {
      return;
    }
    if (decoder != null && finished.error() == null) {
      undecoded = true;
      signal();
    } else {
      op = null;
      resolve(finished.error() == null ? result.apply(finished) : null, finished.error());
    }
  }

  @Override
  public boolean decodes() {
    return decoder != null;
  }

  @Override
  public boolean mayRead() {
    return !sender.context.decoders.isOpen() && (!loop.visits().isUnderWay() || isOwnVisit());
  }

  @Override
  public void read(ByteBuffer bytes, int at, int length) {
    decode(sender.context.encoders, bytes, at, length);
  }

  private void decode(CodecRunner codecs, ByteBuffer bytes, int at, int length) {
    Loans loans = sender.context.loans;
    decoded = true;
    // A subscriber may get from the middle of a run.
    Object interrupted = loans.readFor(Loans.GETS);
    try {
      T value = codecs.decode(requireNonNull(decoder), bytes, at, length);
      resolveOpen(value, loans.retained.closerOf(value));
    } catch (PenstockException e) {
      resolve(null, e);
    } finally {
      loans.readFor(interrupted);
    }
  }

  @Override
  protected void drain() {
    if (undecoded && hasDemand()) {
      undecoded = false;
      Payload got = requireNonNull(op).data();
      decode(sender.context.decoders, ByteBuffer.wrap(got.array()), 0, (int) got.length());
    }
    super.drain();
  }
}
