package io.penstock.internal.rma;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.RemoteRegion;
import io.penstock.Slice;
import io.penstock.internal.memory.Memory;
import io.penstock.internal.operation.DefaultOperation;
import io.penstock.internal.pending.InFlightOperation;
import io.penstock.spi.os.Mapping;
import io.penstock.spi.os.Sizes;
import io.penstock.spi.os.Words;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * This side's hold on a peer's region. It tells the owner once it is closed and its operations have
 * ended.
 */
final class DefaultRemoteRegion implements RemoteRegion {
  final RemoteRegions table;
  final int handle;
  final RegionDescriptor descriptor;

  /** The region itself, if it is mapped here. */
  final @Nullable Memory mapped;

  private @Nullable Mapping mapping;
  private @Nullable String closedBy;
  private int unfinished;

  DefaultRemoteRegion(
      RemoteRegions table, int handle, RegionDescriptor descriptor, @Nullable Mapping mapping) {
    this.table = table;

    this.handle = handle;
    this.descriptor = descriptor;
    this.mapping = mapping;
    mapped = mapping == null ? null : Memory.over(mapping, descriptor.size());
  }

  void checkOpen() {
    if (closedBy != null) {
      throw new PenstockException(
          Reason.REGION_CLOSED,
          "the remote region was closed by " + closedBy + "; attach to one that is open");
    }
  }

  void operationAdmitted() {
    unfinished++;
  }

  void operationFinished() {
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
    return descriptor.size();
  }

  @Override
  public Mono<Void> put(long offset, byte[] data) {
    return table.sender.mono(table.lane, DefaultOperation.put(this, offset, data));
  }

  @Override
  public Mono<Void> put(long offset, Slice... gather) {
    return table.sender.mono(table.lane, DefaultOperation.put(this, offset, gather));
  }

  @Override
  public <T> Mono<Void> put(long offset, T value, Encoder<? super T> encoder) {
    return table.sender.mono(table.lane, DefaultOperation.put(this, offset, value, encoder));
  }

  @Override
  public Mono<byte[]> get(long offset, int length) {
    return table.sender.mono(
        table.lane, DefaultOperation.get(this, offset, length), op -> op.data().array());
  }

  @Override
  public Mono<Void> get(long offset, Slice... scatter) {
    return table.sender.mono(table.lane, DefaultOperation.get(this, offset, scatter));
  }

  @Override
  public <T> Mono<T> get(long offset, int length, Decoder<? extends T> decoder) {
    requireNonNull(decoder, "decoder");
    return table.sender.decoding(table.lane, DefaultOperation.get(this, offset, length), decoder);
  }

  @Override
  public Mono<Long> getLongAcquire(long offset) {
    return table.sender.mono(
        table.lane,
        DefaultOperation.getAcquire(this, offset),
        op -> Words.getLong(op.data().array(), 0));
  }

  @Override
  public Mono<Long> fetchAdd(long offset, long delta) {
    return table.sender.mono(
        table.lane, DefaultOperation.fetchAdd(this, offset, delta), InFlightOperation::result);
  }

  @Override
  public Mono<Long> compareAndSwap(long offset, long expected, long value) {
    return table.sender.mono(
        table.lane,
        DefaultOperation.compareAndSwap(this, offset, expected, value),
        InFlightOperation::result);
  }

  @Override
  public void close() {
    table.sender.context.run(() -> shut("this side"));
  }

  @Override
  public String toString() {
    return "RemoteRegion[" + Sizes.format(size()) + "]";
  }
}
