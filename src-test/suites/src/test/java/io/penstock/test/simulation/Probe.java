package io.penstock.test.simulation;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;

/**
 * A subscriber that requests and cancels when told to, and checks the rules of its subscription.
 */
final class Probe<T> implements CoreSubscriber<T> {
  final String name;
  final List<Consumer<Throwable>> onEnd = new ArrayList<>();
  Consumer<T> onItem = item -> {};

  /** Runs inside the signal in which it ends or cancels. */
  Runnable onLeaving = () -> {};

  /** Whether it must end by itself, given demand, while the endpoint lives. */
  boolean finite = true;

  boolean cancellable = true;

  /** The errors that it may get in an undisturbed run. */
  Set<Reason> allowed = Set.of(Reason.LIMIT_EXCEEDED);

  long requested;
  long received;
  boolean cancelled;
  boolean ended;
  final Side side;
  private final World world;
  private final long initial;
  private Subscription subscription;
  private boolean signalling;

  Probe(Side side, String name, long initial) {
    this.side = side;
    this.world = side.world;
    this.name = side + " " + name + " #" + world.probes.size();
    this.initial = initial;
    world.probes.add(this);
  }

  boolean isLive() {
    return subscription != null && !cancelled && !ended;
  }

  void request(long count) {
    if (isLive() && count > 0) {
      requested = Operators.addCap(requested, count);
      subscription.request(count);
    }
  }

  void cancel() {
    if (isLive() && cancellable) {
      cancelled = true;
      subscription.cancel();
    }
  }

  @Override
  public void onSubscribe(Subscription given) {
    world.expect(subscription == null, name + " was subscribed twice");
    subscription = given;
    request(initial);
    if (world.oneIn(60)) {
      cancel();
    }
  }

  private void check(String signal) {
    world.expect(!ended && !cancelled, name + " got " + signal + " after its end");
    world.expect(!signalling, name + " got " + signal + " inside onNext");
    world.expect(world.running == side, name + " got " + signal + " off its progress thread");
  }

  @Override
  public void onNext(T item) {
    check("onNext");
    world.expect(++received <= requested, name + " got more than it requested");
    signalling = true;
    onItem.accept(item);
    if (world.oneIn(4)) {
      request(1);
    } else if (cancellable && world.oneIn(finite ? 60 : 12)) {
      cancel();
      onLeaving.run();
    }
    signalling = false;
  }

  @Override
  public void onError(Throwable error) {
    checkError(error);
    end(error);
  }

  /** Checks an error that came as a signal, an exception or a completion. */
  void checkError(Throwable error) {
    Reason reason = error instanceof PenstockException own ? own.reason() : null;
    boolean ofEnd =
        reason == Reason.CLOSED || reason == Reason.PEER_LOST || reason == Reason.TIMED_OUT;
    world.expect(
        error instanceof Source.Broken
            || (reason != null && allowed.contains(reason))
            || (world.disturbed && ofEnd),
        name + " failed with " + error);
  }

  @Override
  public void onComplete() {
    end(null);
  }

  private void end(Throwable error) {
    check("a terminal signal");
    ended = true;
    onEnd.forEach(action -> action.accept(error));
    onLeaving.run();
  }
}
