package io.penstock.test.simulation;

import io.penstock.Bytes;
import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.MutableBytes;
import io.penstock.Operation;
import io.penstock.Region;
import io.penstock.RemoteRegion;
import java.util.Arrays;
import reactor.core.publisher.Mono;

/** Bytes in one of the three forms that an operation takes. */
final class Payload {
  /** An encoder and decoder that the library does not know to be a plain copy. */
  static final Codec CODEC = new Codec();

  static final class Codec implements Encoder<byte[]>, Decoder<byte[]> {
    @Override
    public int size(byte[] value) {
      return value.length;
    }

    @Override
    public void encode(byte[] value, MutableBytes into) {
      into.put(0, value);
    }

    @Override
    public byte[] decode(Bytes borrowed) {
      return borrowed.toArray();
    }
  }

  private final Side side;
  private final byte[] bytes;
  private final Region region;
  private final boolean encoded;

  Payload(Side side, byte[] bytes) {
    this.side = side;
    this.bytes = bytes.clone();
    region = side.world.oneIn(3) ? side.lend(bytes, () -> {}) : null;
    encoded = region == null && side.world.oneIn(2);
  }

  Mono<Void> send(int id) {
    if (region != null) {
      return side.endpoint.send(id, side.split(region));
    }
    return side.endpoint.send(id, bytes.clone());
  }

  Operation sendOperation(int id) {
    if (region != null) {
      return Operation.send(id, side.split(region));
    }
    return encoded ? Operation.send(id, bytes, CODEC) : Operation.send(id, bytes.clone());
  }

  Mono<Void> put(RemoteRegion remote, long offset) {
    if (region != null) {
      return remote.put(offset, side.split(region));
    }
    return encoded ? remote.put(offset, bytes, CODEC) : remote.put(offset, bytes.clone());
  }

  Operation putOperation(RemoteRegion remote, long offset) {
    if (region != null) {
      return Operation.put(remote, offset, side.split(region));
    }
    return encoded
        ? Operation.put(remote, offset, bytes, CODEC)
        : Operation.put(remote, offset, bytes.clone());
  }

  /**
   * Does what a caller may do as soon as its call has returned: reuse the value, close the region.
   */
  void reuse() {
    Arrays.fill(bytes, (byte) 0);
    if (region != null) {
      region.close();
    }
  }
}
