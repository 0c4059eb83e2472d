package io.penstock.internal.topic;

import static java.util.Objects.requireNonNull;

import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.codec.ArrayPool;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.codec.SerializingEncoder;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.memory.SharedBlock;
import io.penstock.internal.memory.SlabPool;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.Publishers;
import io.penstock.spi.os.MemoryFile;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;

/**
 * One subscription to a topic's source. It encodes each item on the source's thread, and asks for
 * more there, so that a hot source finds demand. A source that emits inside {@code request} is
 * asked from a loop, one step in each task, so that the subscribers get their turns.
 *
 * @param <T> what the source emits
 */
final class Feed<T> implements CoreSubscriber<T>, SlabPool.Quota {
  // The most that the source is asked for and has not emitted.
  private static final int STEP = 64;
  private static final int STEP_BYTES = 2 << 20;

  /** The most that a source on the loop's own thread gets before the loop has run a task. */
  private static final int MAX_BURST = 4096;

  /** The shared memory for items that are under way or on loan, beyond twice the buffer. */
  private static final long SPARE_MEMORY = 128 << 20;

  private static final long TRIM_NANOS = TimeUnit.SECONDS.toNanos(3);

  final Backlog backlog;
  private final DefaultTopic<T> topic;
  private final SlabPool slabs = new SlabPool(MemoryFile.isAvailable() ? this : null, true);
  private final CodecRunner codecs = new CodecRunner(new ArrayPool(), slabs);
  private final AtomicLong slabBytes = new AtomicLong();
  private final AtomicBoolean scheduled = new AtomicBoolean();
  private final AtomicBoolean trimming = new AtomicBoolean();
  private volatile ProgressLoop loop;

  // The lock guards these.
  private @Nullable Subscription upstream;
  private boolean subscribed;
  private boolean over;

  /** Whether a thread is inside {@code request}, which keeps requests serial. */
  private boolean asking;

  private long owed;
  private int burst;

  /** Of the recent items, what the longest cost; 0 before the first. */
  private long recentCost;

  Feed(DefaultTopic<T> topic, ProgressLoop loop) {
    this.topic = topic;
    this.loop = loop;
    backlog = new Backlog(topic.policy, topic.buffer, topic.history);
  }

  /** Has the source subscribed or asked soon, if that is due. Any thread may call this. */
  void proceed() {
    if (!scheduled.get() && isDue()) {
      schedule();
    }
  }

  private void schedule() {
    if (!scheduled.getAndSet(true)) {
      loop.execute(this::step);
    }
  }

  private synchronized boolean isDue() {
    return !over && !asking && (!subscribed || wanted() > 0);
  }

  /** Returns how many more items to ask for, which is none until half of the last step has come. */
  private long wanted() {
    long room = backlog.room();
    long target =
        room <= 0
            ? 0
            : recentCost == 0
                ? 1
                : Math.max(1, Math.min(STEP, Math.min(room, STEP_BYTES) / recentCost));
    return upstream != null && owed <= target / 2 ? target - owed : 0;
  }

  private void step() {
    scheduled.set(false);
    boolean first;
    synchronized (this) {
      burst = 0;
      first = !subscribed && !over;
      subscribed = true;
    }
    if (first) {
      call(() -> topic.source.subscribe(this));
    } else {
      ask();
    }
  }

  private void ask() {
    Subscription source;
    long count;
    synchronized (this) {
      source = upstream;
      count = asking || over ? 0 : wanted();
      if (source == null || count == 0) {
        return;
      }
      owed += count;
      asking = true;
    }
    call(() -> source.request(count));
    synchronized (this) {
      asking = false;
    }
    proceed();
  }

  private void call(Runnable ofSource) {
    try {
      ofSource.run();
    } catch (Throwable e) {
      stop(e);
    }
  }

  @Override
  public void onSubscribe(Subscription subscription) {
    boolean taken;
    synchronized (this) {
      taken = !over && upstream == null;
      upstream = taken ? subscription : upstream;
    }
    if (taken) {
      ask();
    } else {
      subscription.cancel();
    }
  }

  @Override
  public void onNext(T item) {
    int length;
    try {
      length = add(requireNonNull(item, "a source emitted null"));
    } catch (PenstockException e) {
      stop(e);
      return;
    }
    boolean overflow;
    int inTask;
    synchronized (this) {
      overflow = --owed < 0;
      recentCost = Math.max((long) length + Backlog.OVERHEAD, recentCost / 2);
      inTask = loop.inLoop() ? ++burst : 0;
    }
    if (overflow) {
      stop(Exceptions.failWithOverflow("a topic's source emitted more than was requested"));
      return;
    }
    if (inTask == 1) {
      // The next task ends this burst.
      schedule();
    }
    if (inTask < MAX_BURST) {
      ask();
    }
  }

  /** Returns the item's length. */
  private int add(T item) {
    byte[] serialized =
        topic.encoder instanceof SerializingEncoder<? super T> serializing
            ? serializing.serialize(item)
            : null;
    return serialized == null ? add(item, topic.encoder) : add(serialized, ByteArrayCodec.INSTANCE);
  }

  private <V> int add(V value, Encoder<? super V> encoder) {
    int length = CodecRunner.size(value, encoder);
    SharedBlock block = codecs.encodeShared(value, encoder, length);
    Object bytes = block != null ? block : CodecRunner.toArray(value, encoder);
    backlog.add(bytes, length);
    return length;
  }

  @Override
  public void onError(Throwable error) {
    end(Errors.unmarked(error));
  }

  @Override
  public void onComplete() {
    end(null);
  }

  /** Returns the source's subscription, if nobody has taken it before. */
  private @Nullable Subscription end(@Nullable Throwable error) {
    Subscription source;
    synchronized (this) {
      over = true;
      source = upstream;
      upstream = null;
    }
    backlog.end(error);
    return source;
  }

  private void stop(Throwable error) {
    Subscription source = end(error);
    if (source != null) {
      Publishers.cancel(source, currentContext());
    }
  }

  @Override
  public boolean tryTake(long bytes) {
    if (slabBytes.get() + bytes > 2 * topic.buffer + SPARE_MEMORY) {
      return false;
    }
    slabBytes.addAndGet(bytes);
    if (!trimming.getAndSet(true)) {
      trimLater(loop);
    }
    return true;
  }

  @Override
  public void giveBack(long bytes) {
    slabBytes.addAndGet(-bytes);
  }

  private void trimLater(ProgressLoop on) {
    on.execute(() -> on.repeat(TRIM_NANOS, () -> on == loop && trim()));
  }

  /** Returns whether the same timer must trim again. */
  private boolean trim() {
    slabs.trim(false);
    trimming.set(false);
    // Only trims end a rest.
    return (slabBytes.get() > 0 || slabs.isResting()) && !trimming.getAndSet(true);
  }

  /** Hides later items from a subscriber that has left, and may have kept its mappings. */
  void changeMemory() {
    slabs.retireAll();
  }

  /** Goes on from another node's loop, since the present one may have stopped. */
  void moveTo(ProgressLoop next) {
    if (loop != next) {
      loop = next;
      trimming.set(true);
      trimLater(next);
    }
  }

  void close() {
    stop(new PenstockException(Reason.CLOSED, "the topic's node has closed"));
    backlog.clear();
    slabs.close();
  }
}
