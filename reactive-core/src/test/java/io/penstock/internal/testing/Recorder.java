package io.penstock.internal.testing;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.util.ArrayList;
import java.util.List;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;

/**
 * Records the signals of a raw subscription, on one thread.
 *
 * @param <T> the type of the values
 */
public final class Recorder<T> implements CoreSubscriber<T> {
  public final List<T> values = new ArrayList<>();
  public Subscription subscription;
  public Throwable error;
  public int ends;
  private final long demand;

  private Recorder(long demand) {
    this.demand = demand;
  }

  public static <T> Recorder<T> on(Publisher<T> publisher) {
    return on(publisher, Long.MAX_VALUE);
  }

  public static <T> Recorder<T> on(Publisher<T> publisher, long demand) {
    Recorder<T> recorder = new Recorder<>(demand);
    publisher.subscribe(recorder);
    return recorder;
  }

  public boolean isComplete() {
    return ends == 1 && error == null;
  }

  /** Returns why it failed, or null. */
  public Reason reason() {
    return error instanceof PenstockException own ? own.reason() : null;
  }

  @Override
  public void onSubscribe(Subscription given) {
    subscription = given;
    if (demand > 0) {
      given.request(demand);
    }
  }

  @Override
  public void onNext(T value) {
    values.add(value);
  }

  @Override
  public void onError(Throwable cause) {
    error = cause;
    ends++;
  }

  @Override
  public void onComplete() {
    ends++;
  }
}
