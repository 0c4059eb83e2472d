package io.penstock.internal.node;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.loop.Recovery;
import io.penstock.internal.net.Addresses;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.MonoSubscription;
import io.penstock.spi.EventLoop;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/**
 * What {@code listen} and {@code connect} share: an address that is looked up off the progress
 * thread, a deadline, and a result that is closed if nobody takes it.
 *
 * @param <T> the result
 */
abstract class OpenSubscription<T> extends MonoSubscription<T> implements Recovery.Tenant {
  final DefaultNode node;
  final String address;
  private final String verb;
  private final Reason failure;
  private Runnable disown = () -> {};

  private EventLoop.Handle preparing = () -> {};
  private EventLoop.@Nullable Handle timer;
  private long deadlineNanos;
  private boolean finished;

  OpenSubscription(
      DefaultNode node,
      ProgressLoop loop,
      CoreSubscriber<? super T> subscriber,
      String address,
      String verb,
      Reason failure) {
    super(loop, subscriber);
    this.node = node;
    this.address = address;
    this.verb = verb;
    this.failure = failure;
  }

  /** Goes on from a Unix address, which needs no look-up. */
  void prepare(UnixDomainSocketAddress unix) {
    proceed(List.of(unix));
  }

  /** Does something that may block on a worker, and then goes on from an address. */
  final void proceedAfter(Runnable blocking, SocketAddress resolved) {
    preparing =
        node.workers()
            .files
            .submit(
                () -> {
                  try {
                    blocking.run();
                    proceedLater(List.of(resolved));
                  } catch (RuntimeException e) {
                    loop.enqueue(() -> giveUp(e));
                  }
                });
  }

  /** Goes on, on the progress thread. It may throw. */
  abstract void proceed(List<SocketAddress> resolved);

  /** Frees all that it has made so far, the result included. It may be called again. */
  abstract void abandon(PenstockException cause);

  final long deadlineNanos() {
    return deadlineNanos;
  }

  @Override
  protected final void start() {
    loop.recovery().add(this);
    guarded(
        () -> {
          SocketAddress parsed = Addresses.parse(address);
          disown = node.own(() -> loop.enqueue(() -> giveUp(Registry.closedError())));
          deadlineNanos = node.connectDeadline(loop);
          timer =
              loop.schedule(
                  deadlineNanos - loop.nanoTime(),
                  () ->
                      giveUp(
                          new PenstockException(
                              Reason.TIMED_OUT,
                              "there was no answer within the connect time-out of "
                                  + node.settings().connectTimeout().toMillis()
                                  + " ms; check the address and any firewall, or raise connectTimeout")));
          if (parsed instanceof UnixDomainSocketAddress unix) {
            prepare(unix);
          } else {
            lookUp((InetSocketAddress) parsed);
          }
        });
  }

  void lookUp(InetSocketAddress parsed) {
    if (Addresses.isLiteral(parsed)) {
      proceed(Addresses.resolve(parsed, failure));
      return;
    }
    String host = parsed.getHostString();
    preparing =
        node.workers()
            .resolver
            .resolve(
                host,
                found ->
                    proceedLater(
                        found.stream()
                            .<SocketAddress>map(
                                each -> new InetSocketAddress(each, parsed.getPort()))
                            .toList()),
                error -> loop.enqueue(() -> giveUp(Addresses.unknownHost(host, failure, error))));
  }

  private void proceedLater(List<SocketAddress> resolved) {
    loop.enqueue(() -> guarded(() -> proceed(resolved)));
  }

  final void guarded(Runnable step) {
    try {
      if (!finished) {
        step.run();
      }
    } catch (RuntimeException e) {
      giveUp(e);
    }
  }

  /** Leaves the deadline to something that can say more about why it passed. */
  final void stopTimer() {
    if (timer != null) {
      timer.cancel();
    }
  }

  private void finish() {
    finished = true;
    stopTimer();
    disown.run();
  }

  final void succeed(T result, Runnable close) {
    finish();
    resolveOpen(result, close);
    loop.recovery().remove(this);
  }

  /** Fails even if it has finished, since the lost task may have been about to signal that. */
  @Override
  public final void onTaskLost(Throwable error) {
    PenstockException cause = Errors.ofLibrary("cannot " + verb + " " + address.strip(), error);
    finish();
    preparing.cancel();
    abandon(cause);
    fail(cause);
    loop.recovery().remove(this);
  }

  final void giveUp(RuntimeException error) {
    if (finished) {
      return;
    }
    finish();
    preparing.cancel();
    PenstockException cause =
        error instanceof PenstockException own
            ? own
            : new PenstockException(failure, error.toString(), error);
    abandon(cause);
    String prefix =
        cause.reason() == Reason.INVALID_ARGUMENT
            ? ""
            : "cannot " + verb + " " + address.strip() + ": ";
    resolve(
        null,
        new PenstockException(
            cause.reason() == Reason.PEER_LOST ? failure : cause.reason(),
            prefix + cause.getMessage(),
            cause.getCause()));
    loop.recovery().remove(this);
  }

  @Override
  protected final void stop() {
    giveUp(new PenstockException(Reason.CLOSED, "it was cancelled"));
    closeUntaken();
  }
}
