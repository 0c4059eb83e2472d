package io.penstock.rsocket;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.penstock.Bytes;
import io.penstock.Decoder;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.rsocket.frame.FrameHeaderCodec;
import org.jspecify.annotations.Nullable;

/**
 * Copies incoming messages into frames, and decodes each to whether it completed one. It keeps the
 * frame until that is taken, so a value that is never emitted leaks nothing.
 */
final class FrameAssembler implements Decoder<Boolean> {
  private final TransportOptions options;
  private @Nullable ByteBuf frame;
  private int missingBytes;

  FrameAssembler(TransportOptions options) {
    this.options = options;
  }

  @Override
  public Boolean decode(Bytes message) {
    int skipped = frame == null ? begin(message) : 0;
    int length = (int) message.size() - skipped;
    if (length > missingBytes) {
      throw violation("more bytes than its frame has");
    }
    ByteBuf into = requireNonNull(frame);
    int at = into.writerIndex();
    if (into.hasArray()) {
      message.get(skipped, into.array(), into.arrayOffset() + at, length);
    } else {
      message.get(skipped, into.internalNioBuffer(at, length));
    }
    into.writerIndex(at + length);
    missingBytes -= length;
    return missingBytes == 0;
  }

  /** Makes room for the frame that a message starts, and returns how many bytes come before it. */
  private int begin(Bytes message) {
    boolean whole = message.size() < Wire.LENGTH_BYTES || message.getByte(0) >= 0;
    missingBytes =
        whole ? (int) message.size() : Integer.reverseBytes(message.getInt(0)) & ~Wire.LONG_FRAME;
    if (missingBytes < FrameHeaderCodec.size()) {
      throw violation("a frame of " + missingBytes + " bytes, which is less than a header");
    }
    if (missingBytes > options.maxFrameLength()) {
      throw violation(
          "a frame of %d bytes, where maxFrameLength is %d; raise that, or have the peer fragment"
              .formatted(missingBytes, options.maxFrameLength()));
    }
    frame = options.allocator().buffer(missingBytes);
    return whole ? 0 : Wire.LENGTH_BYTES;
  }

  /** Hands over the frame that the last message completed. */
  ByteBuf take() {
    ByteBuf whole = requireNonNull(frame);
    frame = null;
    return whole;
  }

  void close() {
    if (frame != null) {
      take().release();
    }
  }

  private static PenstockException violation(String what) {
    return new PenstockException(Reason.PROTOCOL_ERROR, "the RSocket peer sent " + what);
  }
}
