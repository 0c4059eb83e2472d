package io.penstock.internal.source;

import static java.util.Objects.requireNonNull;

import io.penstock.Encoder;
import io.penstock.MutableBytes;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.loop.ProgressLoop;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Carries a busy source's items to the progress thread in batches, without allocating. The source's
 * signals are serial, so it has one producer at a time, and the progress thread is the one
 * consumer.
 *
 * <p>A slot holds an object, or a short value that was encoded into {@link #bytes}. A source that
 * fills a ring goes on in a {@link #larger} one. For each item, neither thread writes what the
 * other reads; they meet once for a batch.
 */
final class HandoffRing {
  /** The longest value that is encoded into a slot. */
  static final int MAX_LENGTH = 512;

  /** How long the consumer lets a batch grow, if the producer was still at work during the last. */
  private static final long GATHER_NANOS = 10_000;

  /** Ends that wait on a clock that stands still. */
  private static final int MAX_GATHER_SPINS = 512;

  private static final int LINE = 64;

  /** How many slots the producer takes from the consumer's core at once. It divides any ring. */
  private static final int AHEAD = 32;

  // Places in `counters`, a cache line apart.
  private static final int PUBLISHED = 8;
  private static final int CONSUMED = 16;
  private static final int GATHER_UNTIL = 24;

  /** Copies a slot's encoded bytes. */
  static final Encoder<Slot> COPY =
      new Encoder<>() {
        @Override
        public int size(Slot slot) {
          return slot.length;
        }

        @Override
        public void encode(Slot slot, MutableBytes into) {
          into.put(0, slot.array, slot.offset, slot.length);
        }
      };

  /** The consumer's view of an encoded value, valid during one call. */
  static final class Slot {
    private final byte[] array;
    private int offset;
    private int length;

    private Slot(byte[] array) {
      this.array = array;
    }
  }

  /** Takes the items, on the progress thread. It does not throw. */
  interface Taker {
    /** Takes an object, or a {@link Slot}. */
    void take(Object item);

    /** Follows so many calls of {@link #take}. */
    void onTaken(int count);
  }

  private final ProgressLoop loop;
  private final Taker taker;
  private final int slots;
  private final AtomicLongArray counters = new AtomicLongArray(GATHER_UNTIL + 8);
  private final @Nullable Object[] objects;

  /** The length of each encoded value, or -1 for an object. */
  private final int[] lengths;

  private final CodecRunner codecs = new CodecRunner();

  /**
   * Equal parts for all slots. A longer value gets a new array, and earlier slots keep the old in
   * {@link #objects}.
   */
  private byte[] bytes = new byte[0];

  private int part;
  private @Nullable Segment latest;

  HandoffRing(ProgressLoop loop, Taker taker) {
    this(loop, taker, SourceDemand.BATCH);
  }

  private HandoffRing(ProgressLoop loop, Taker taker, int slots) {
    this.loop = loop;
    this.taker = taker;
    this.slots = slots;
    objects = new Object[slots];
    lengths = new int[slots];
    counters.setPlain(GATHER_UNTIL, loop.nanoTime());
  }

  /** Returns a new ring, of which the largest holds all that a source can have under way. */
  HandoffRing larger() {
    return new HandoffRing(loop, taker, Math.min(2 * slots, 2 * SourceDemand.MAX_ITEMS_UNDER_WAY));
  }

  /** Only the producer may ask this. */
  boolean isFull() {
    return counters.getPlain(PUBLISHED) - counters.getAcquire(CONSUMED) == slots;
  }

  private int nextIndex() {
    return (int) counters.getPlain(PUBLISHED) & (slots - 1);
  }

  void add(Object item) {
    int index = nextIndex();
    objects[index] = item;
    lengths[index] = -1;
    publish();
  }

  /** Adds a value of at most {@link #MAX_LENGTH} bytes. If the encoder throws, nothing is added. */
  <T> void add(T value, Encoder<? super T> encoder, int length) {
    if (length > part) {
      int longer = (length + LINE - 1) & -LINE;
      bytes = new byte[slots * longer];
      part = longer;
    }
    int index = nextIndex();
    if (index % AHEAD == 0) {
      takeLinesAhead(index);
    }
    codecs.encode(value, encoder, bytes, index * part, length);
    if (objects[index] != bytes) {
      objects[index] = bytes;
    }
    lengths[index] = length;
    publish();
  }

  /**
   * Publishing an item waits until its slot has come from the consumer's core. Writing to the next
   * slots now lets those waits overlap.
   */
  private void takeLinesAhead(int index) {
    if (counters.getPlain(PUBLISHED) + AHEAD - counters.getAcquire(CONSUMED) <= slots) {
      for (int at = index * part; at < (index + AHEAD) * part; at += LINE) {
        bytes[at + LINE - 1] = 0;
      }
    }
  }

  /**
   * An item joins the latest task, unless that has begun or would let it pass what its thread has
   * handed over since.
   */
  private void publish() {
    long next = counters.getPlain(PUBLISHED);
    counters.setOpaque(PUBLISHED, next + 1);
    Segment open = latest;
    if (open == null || !loop.isLatest(open.mark) || !open.compareAndSet(next, next + 1)) {
      open = new Segment(next + 1);
      latest = open;
      open.mark = loop.enqueueMarked(open);
    }
  }

  /** The task for some consecutive slots. Its value is where they end, until it takes them. */
  @SuppressWarnings("serial")
  private final class Segment extends AtomicLong implements Runnable {
    private static final long TAKEN = -1;

    /** Only the producer uses this. */
    long mark;

    Segment(long end) {
      super(end);
    }

    @Override
    public void run() {
      gather();
      long start = counters.getPlain(CONSUMED);
      long end = getAndSet(TAKEN);
      takeAll(start, end);
      counters.setRelease(CONSUMED, end);
      boolean busy = counters.getOpaque(PUBLISHED) != end && end - start < SourceDemand.BATCH;
      counters.setPlain(GATHER_UNTIL, loop.nanoTime() + (busy ? GATHER_NANOS : 0));
      taker.onTaken((int) (end - start));
    }
  }

  /**
   * A consumer that follows on the producer's heels takes each cache line from it, item by item.
   */
  private void gather() {
    long until = counters.getPlain(GATHER_UNTIL);
    for (int spins = 0; spins < MAX_GATHER_SPINS && loop.nanoTime() - until < 0; ) {
      spins++;
    }
  }

  private void takeAll(long start, long end) {
    @Nullable Object[] items = objects;
    int[] itemLengths = lengths;
    int count = slots;
    Slot slot = null;
    for (long next = start; next < end; next++) {
      int index = (int) next & (count - 1);
      Object item = requireNonNull(items[index]);
      if (itemLengths[index] < 0) {
        items[index] = null;
        taker.take(item);
        continue;
      }
      if (slot == null || slot.array != item) {
        slot = new Slot((byte[]) item);
      }
      slot.offset = index * (slot.array.length / count);
      slot.length = itemLengths[index];
      taker.take(slot);
    }
  }
}
