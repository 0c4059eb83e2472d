package io.penstock.internal.rma;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.RemoteRegion;
import io.penstock.Slice;
import io.penstock.internal.flow.Flow;
import io.penstock.internal.flow.Op;
import io.penstock.internal.flow.Single;
import io.penstock.internal.flow.Work;
import io.penstock.internal.memory.Memory;
import io.penstock.internal.memory.Window;
import io.penstock.internal.sys.Mapping;
import io.penstock.internal.sys.Sizes;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * This side's hold on a peer's region. It tells the owner once it is closed and its work has ended.
 */
final class Attachment implements RemoteRegion {
  final Attachments table;
  final int handle;
  final Export export;

  /** The region itself, if it is mapped here. */
  final @Nullable Memory mapped;

  private final Flow flow;
  private @Nullable Mapping mapping;
  private @Nullable String closedBy;
  private int unfinished;

  Attachment(Attachments table, Flow flow, int handle, Export export, @Nullable Mapping mapping) {
    this.table = table;
    this.flow = flow;
    this.handle = handle;
    this.export = export;
    this.mapping = mapping;
    mapped = mapping == null ? null : Memory.over(mapping, export.size());
  }

  void checkOpen() {
    if (closedBy != null) {
      throw new PenstockException(
          Reason.REGION_CLOSED,
          "the remote region was closed by " + closedBy + "; attach to one that is open");
    }
  }

  void workAdmitted() {
    unfinished++;
  }

  void workFinished() {
    if (--unfinished == 0 && closedBy != null) {
      table.detach(this);
    }
  }

  void shut(String by) {
    if (closedBy == null) {
      closedBy = by;
      if (unfinished == 0) {
        table.detach(this);
      }
    }
  }

  void unmap() {
    if (mapping != null) {
      mapping.unmap();
      mapping = null;
    }
  }

  @Override
  public long size() {
    return export.size();
  }

  @Override
  public Mono<Void> put(long offset, byte[] data) {
    return Single.run(flow, Op.put(this, offset, data));
  }

  @Override
  public Mono<Void> put(long offset, Slice... gather) {
    return Single.run(flow, Op.put(this, offset, gather));
  }

  @Override
  public <T> Mono<Void> put(long offset, T value, Encoder<? super T> encoder) {
    return Single.run(flow, Op.put(this, offset, value, encoder));
  }

  @Override
  public Mono<byte[]> get(long offset, int length) {
    return Single.run(flow, Op.get(this, offset, length), work -> work.data().array());
  }

  @Override
  public Mono<Void> get(long offset, Slice... scatter) {
    return Single.run(flow, Op.get(this, offset, scatter));
  }

  @Override
  public <T> Mono<T> get(long offset, int length, Decoder<? extends T> decoder) {
    requireNonNull(decoder, "decoder");
    return get(offset, length).map(bytes -> new Window().decode(decoder, bytes, 0, length));
  }

  @Override
  public Mono<Long> fetchAdd(long offset, long delta) {
    return Single.run(flow, Op.fetchAdd(this, offset, delta), Work::result);
  }

  @Override
  public Mono<Long> compareAndSwap(long offset, long expected, long value) {
    return Single.run(flow, Op.compareAndSwap(this, offset, expected, value), Work::result);
  }

  @Override
  public void close() {
    if (flow.isDirect()) {
      shut("this side");
    } else {
      flow.loop().enqueue(() -> shut("this side"));
    }
  }

  @Override
  public String toString() {
    return "RemoteRegion[" + Sizes.format(size()) + "]";
  }
}
