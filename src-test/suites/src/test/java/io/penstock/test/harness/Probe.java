package io.penstock.test.harness;

import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;

/**
 * A subscriber that records its signals and checks the rules of Reactive Streams. As a {@link
 * CoreSubscriber} it meets the raw subscription, with no strict wrapper in between.
 *
 * @param <T> the type of the values
 */
public final class Probe<T> implements CoreSubscriber<T> {
  private static final Queue<String> VIOLATIONS = new ConcurrentLinkedQueue<>();

  private final List<T> values = Collections.synchronizedList(new ArrayList<>());
  private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
  private final CompletableFuture<Subscription> subscription = new CompletableFuture<>();
  private final CompletableFuture<Optional<Throwable>> end = new CompletableFuture<>();
  private final AtomicReference<Thread> signalling = new AtomicReference<>();
  private final AtomicLong demand = new AtomicLong();
  private final long initialDemand;

  private Probe(long initialDemand) {
    this.initialDemand = initialDemand;
  }

  /** Subscribes with unbounded demand. */
  public static <T> Probe<T> on(Publisher<T> publisher) {
    return on(publisher, Long.MAX_VALUE);
  }

  public static <T> Probe<T> on(Publisher<T> publisher, long initialDemand) {
    Probe<T> probe = new Probe<>(initialDemand);
    publisher.subscribe(probe);
    return probe;
  }

  /** Fails if any probe of this process saw a rule broken since the last call. */
  public static void assertNoViolations() {
    List<String> found = List.copyOf(VIOLATIONS);
    VIOLATIONS.clear();
    assertThat(found).as("broken rules of Reactive Streams").isEmpty();
  }

  @Override
  public void onSubscribe(Subscription given) {
    check(subscription.complete(given), "onSubscribe came twice");
    if (initialDemand > 0) {
      request(initialDemand);
    }
  }

  @Override
  public void onNext(T value) {
    enter("onNext");
    check(demand.getAndDecrement() > 0, "onNext came without demand");
    values.add(value);
    signalling.set(null);
  }

  @Override
  public void onError(Throwable error) {
    enter("onError(" + error + ")");
    end.complete(Optional.of(error));
  }

  @Override
  public void onComplete() {
    enter("onComplete");
    end.complete(Optional.empty());
  }

  private void enter(String signal) {
    threads.add(Thread.currentThread());
    check(subscription.isDone(), signal + " came before onSubscribe");
    check(!end.isDone(), signal + " came after the end");
    check(signalling.getAndSet(Thread.currentThread()) == null, signal + " overlapped a signal");
  }

  private static void check(boolean holds, String violation) {
    if (!holds) {
      VIOLATIONS.add(violation);
    }
  }

  public void request(long count) {
    demand.accumulateAndGet(count, Operators::addCap);
    Waits.result(subscription).request(count);
  }

  public void cancel() {
    Waits.result(subscription).cancel();
  }

  public List<T> values() {
    return new ArrayList<>(values);
  }

  public int count() {
    return values.size();
  }

  /** Returns the threads on which values and the end came. */
  public Set<Thread> threads() {
    return Set.copyOf(threads);
  }

  public boolean hasEnded() {
    return end.isDone();
  }

  /** Waits for at least this many values, and returns all so far. */
  public List<T> awaitValues(int count) {
    until(count + " values", () -> hasEnded() || count() >= count);
    if (count() < count) {
      throw new AssertionError("ended after " + count() + " of " + count, awaitEnd().orElse(null));
    }
    return values();
  }

  /** Waits for the end, and returns the error if it was one. */
  public Optional<Throwable> awaitEnd() {
    return Waits.result(end);
  }

  public List<T> awaitComplete() {
    Optional<Throwable> error = awaitEnd();
    if (error.isPresent()) {
      throw new AssertionError("failed after " + count() + " values: " + error.get(), error.get());
    }
    return values();
  }

  public Throwable awaitError() {
    return awaitEnd().orElseThrow(() -> new AssertionError("completed, and did not fail"));
  }
}
