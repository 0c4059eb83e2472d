package io.penstock.internal.endpoint;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.reactor.TerminalSignal;
import io.penstock.spi.EventLoop;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;

/**
 * The last step of a graceful close: subscribers take the messages that had arrived. A reader that
 * subscribes for each message has gaps, so one that has just left is waited for too.
 */
public final class LastReaders {
  private static final Logger LOG = LoggerFactory.getLogger(LastReaders.class);

  private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
  private static final long GAP_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final EndpointOwner node;
  private final ProgressLoop loop;
  private final List<Connection> ended;

  /** Whether a subscriber of {@code accept()} has yet to take some of them. */
  private final BooleanSupplier accepting;

  private final long deadlineNanos;
  private final TerminalSignal done;

  private LastReaders(
      EndpointOwner node,
      ProgressLoop loop,
      List<Connection> ended,
      BooleanSupplier accepting,
      long deadlineNanos) {
    this.node = node;
    this.loop = loop;
    this.ended = ended;
    this.accepting = accepting;
    this.deadlineNanos = deadlineNanos;
    done = new TerminalSignal(loop);
  }

  /** Completes when nobody reads any more, or fails at the deadline with what is left. */
  public static Mono<Void> await(
      EndpointOwner node,
      ProgressLoop loop,
      List<Connection> ended,
      BooleanSupplier accepting,
      long deadlineNanos) {
    LastReaders readers = new LastReaders(node, loop, ended, accepting, deadlineNanos);
    loop.execute(
        () -> {
          // Before the first look, which may meet a full heap too.
          EventLoop.Handle timer = loop.repeat(LOOK_NANOS, readers::look);
          loop.retain();
          if (!readers.look()) {
            timer.cancel();
          }
        });
    return readers.done.await();
  }

  /** Returns whether it must look again. */
  private boolean look() {
    long now = loop.nanoTime();
    long left = 0;
    boolean reading = accepting.getAsBoolean();
    for (Connection connection : ended) {
      left += connection.parts.receiveLanes.unread();
      reading |= connection.parts.receiveLanes.wasReadSince(now - GAP_NANOS);
    }
    if (left > 0 && reading && now - deadlineNanos < 0 && !node.isClosed()) {
      return true;
    }
    String text =
        "a graceful close leaves "
            + left
            + " messages unread; they can still be received, but are lost when the program ends. "
            + (reading ? "Consume faster, or raise drainTimeout" : "Subscribe to them first");
    if (left > 0) {
      LOG.warn("{}", text);
    }
    done.open(left > 0 && reading ? new PenstockException(Reason.CLOSED, text) : null);
    // Last, since all this is repeated if the heap had no room for it.
    loop.release();
    return false;
  }
}
