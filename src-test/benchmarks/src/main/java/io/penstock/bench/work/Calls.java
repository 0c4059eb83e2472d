package io.penstock.bench.work;

import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The client of the call rows, for Penstock and its peers alike. It keeps a number of chains going,
 * in each of which a call starts from the reply to the one before. It allocates nothing for a call.
 */
final class Calls implements Side {
  /** A connection on which an array goes to a server and comes back. */
  interface Line extends AutoCloseable {
    /** Starts a call. All replies of a connection come on one thread. */
    void call(byte[] request, Consumer<byte[]> onReply, Consumer<Throwable> onError);

    /** Returns {@link Metric#OWN_ALLOCATION}, if the line can tell it. */
    default Map<Metric, Double> costs(Round round) {
      return Map.of();
    }

    @Override
    void close();
  }

  private final Line line;
  private final Payloads payloads = new Payloads();
  private final Arrivals replies = new Arrivals();
  private final Latencies latencies = new Latencies();
  private final Semaphore endedChains = new Semaphore(0);
  private volatile @Nullable Throwable failure;

  Calls(Line line) {
    this.line = line;
  }

  @Override
  public void prepare(Round round) {
    payloads.prepare(round);
    replies.reset(round);
    latencies.reset();
  }

  @Override
  public void run(Round round) {
    int chains = round.shape().atOnce();
    for (int first = 0; first < chains; first++) {
      new Chain(first, round).call();
    }
    endedChains.acquireUninterruptibly(chains);
    if (failure != null) {
      throw new IllegalStateException("a call failed: " + failure, failure);
    }
  }

  @Override
  public Map<Metric, Double> check(Round round) {
    replies.verify(round);
    Map<Metric, Double> metrics = new EnumMap<>(Metric.class);
    metrics.putAll(line.costs(round));
    if (round.shape().atOnce() == 1) {
      metrics.putAll(latencies.percentiles());
    }
    return metrics;
  }

  @Override
  public void close() {
    line.close();
  }

  /** Of n chains, each makes every nth call of a round. One that is alone times its calls. */
  private final class Chain {
    private final Consumer<byte[]> onReply = this::take;
    private final Consumer<Throwable> onError = this::fail;
    private final byte[][] requests = payloads.arrays();
    private final long count;
    private final int stride;
    private long index;
    private long sentAt;

    Chain(int first, Round round) {
      index = first;
      count = round.count();
      stride = round.shape().atOnce();
    }

    void call() {
      if (index >= count) {
        endedChains.release();
        return;
      }
      if (stride == 1) {
        sentAt = System.nanoTime();
      }
      line.call(requests[(int) index & (requests.length - 1)], onReply, onError);
    }

    private void take(byte[] reply) {
      if (stride == 1) {
        latencies.record(System.nanoTime() - sentAt);
      }
      replies.add(reply, index);
      index += stride;
      call();
    }

    private void fail(Throwable cause) {
      failure = cause;
      endedChains.release();
    }
  }
}
