package io.penstock.internal.codec;

import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.memory.HeapArrays;
import io.penstock.internal.memory.SharedBlock;
import io.penstock.internal.memory.SlabPool;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Runs encoders and decoders on bytes that it lends them for the call. It allocates nothing for
 * one.
 */
public final class CodecRunner {
  private final BorrowedArray array = new BorrowedArray(new byte[0]);
  private final BorrowedBuffer buffer = new BorrowedBuffer();

  private final ArrayPool copies;
  private final SlabPool slabs;

  public CodecRunner() {
    this(new ArrayPool(), SlabPool.NONE);
  }

  public CodecRunner(ArrayPool copies, SlabPool slabs) {
    this.copies = copies;
    this.slabs = slabs;
  }

  /** Has its decoders make their loans here. */
  public CodecRunner retainingIn(Retained retained) {
    array.retained = retained;
    buffer.retained = retained;
    return this;
  }

  /** Returns a runner with the same memory, for the calling thread, which may be any. */
  public CodecRunner forThisThread() {
    return new CodecRunner(copies, slabs);
  }

  /**
   * Returns a block of shared memory with a value's bytes. If there is none for it, the encoder
   * does not run.
   */
  public <T> @Nullable SharedBlock encodeShared(T value, Encoder<? super T> encoder, int length) {
    SharedBlock block = slabs.allocate(length);
    if (block != null) {
      try {
        encode(value, encoder, block.buffer(), block.offset, length);
      } catch (Throwable e) {
        block.release();
        throw e;
      }
    }
    return block;
  }

  /**
   * Returns the arrays for values that cannot be encoded straight into a transport's buffer. Any
   * thread may call this.
   */
  public ArrayPool copies() {
    return copies;
  }

  /** Returns whether the caller is inside one of this runner's codecs. */
  public boolean isOpen() {
    return array.isRunning() || buffer.isRunning();
  }

  /** Returns whether a decoder is the library's own, and so may run on any thread. */
  public static boolean isBuiltIn(Decoder<?> decoder) {
    return ByteArrayCodec.is(decoder) || decoder == Utf8Codec.DECODER;
  }

  /** Returns an encoder's size for a value. */
  public static <T> int size(T value, Encoder<? super T> encoder) {
    int size;
    try {
      size = encoder.size(value);
    } catch (Throwable e) {
      throw BorrowedBytes.failed("encoder", e);
    }
    if (size < 0) {
      throw new PenstockException(
          Reason.CODEC_FAILED, "the encoder gave the negative size " + size);
    }
    return size;
  }

  /** Returns a value's bytes, for a call that may leave after the value has been reused. */
  public static <T> byte[] toArray(T value, Encoder<? super T> encoder) {
    if (ByteArrayCodec.is(encoder)) {
      return (byte[]) value;
    }
    if (encoder instanceof SerializingEncoder<? super T> serializing) {
      return serializing.serialize(value);
    }
    byte[] bytes = HeapArrays.allocate(size(value, encoder));
    new BorrowedArray(bytes).lend(bytes, 0, bytes.length).encode(value, encoder, bytes.length);
    return bytes;
  }

  public <T> void encode(T value, Encoder<? super T> encoder, byte[] into, int at, int length) {
    array.lend(into, at, length).encode(value, encoder, length);
  }

  public <T> void encode(T value, Encoder<? super T> encoder, ByteBuffer into, int at, int length) {
    if (into.hasArray()) {
      encode(value, encoder, into.array(), into.arrayOffset() + at, length);
    } else if (ByteArrayCodec.is(encoder) && RawMemory.copies(length) && into.isDirect()) {
      buffer.copyIn((byte[]) value, into, at);
    } else if (CodecCalls.ARE_NEEDED) {
      CodecCalls.encode(buffer.lend(into, at, length), value, encoder, length);
    } else {
      buffer.lend(into, at, length).encode(value, encoder, length);
    }
  }

  public <T> T decode(Decoder<? extends T> decoder, byte[] from, int at, int length) {
    return array.lend(from, at, length).decode(decoder, length);
  }

  @SuppressWarnings("unchecked") // That codec decodes arrays.
  public <T> T decode(Decoder<? extends T> decoder, ByteBuffer from, int at, int length) {
    // The compiler leaves out the accesses without an address for as long as none has run.
    if (from.hasArray()) {
      return decode(decoder, from.array(), from.arrayOffset() + at, length);
    }
    if (ByteArrayCodec.is(decoder) && RawMemory.copies(length) && from.isDirect()) {
      return (T) buffer.copyOut(from, at, length);
    }
    buffer.lend(from, at, length);
    return CodecCalls.ARE_NEEDED
        ? CodecCalls.decode(buffer, decoder, length)
        : buffer.decode(decoder, length);
  }

  /** Returns borrowed bytes with which to decode a range of a direct buffer, piece by piece. */
  public BorrowedBuffer lend(ByteBuffer from, int at, int length) {
    return buffer.lend(from, at, length);
  }

  /** Lets go of what was last lent, which may be large. */
  public void forget() {
    array.lend(new byte[0], 0, 0);
    buffer.lend(ByteBuffer.allocate(0), 0, 0);
  }
}
