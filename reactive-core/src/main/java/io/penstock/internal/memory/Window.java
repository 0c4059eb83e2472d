package io.penstock.internal.memory;

import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.nio.ByteBuffer;

/**
 * Runs encoders and decoders on bytes that it lends them for the call. It allocates nothing for
 * one.
 */
public final class Window {
  private final ArrayLoan arrayLoan = new ArrayLoan(new byte[0]);
  private final BufferLoan bufferLoan = new BufferLoan();

  public Window() {}

  /** Returns whether the caller is inside one of this window's calls. */
  public boolean isOpen() {
    return arrayLoan.isRunning() || bufferLoan.isRunning();
  }

  /** Returns an encoder's size for a value. */
  public static <T> int size(T value, Encoder<? super T> encoder) {
    int size;
    try {
      size = encoder.size(value);
    } catch (Throwable e) {
      throw Loan.failed("encoder", e);
    }
    if (size < 0) {
      throw new PenstockException(
          Reason.CODEC_FAILED, "the encoder gave the negative size " + size);
    }
    return size;
  }

  public <T> void encode(T value, Encoder<? super T> encoder, byte[] into, int at, int length) {
    arrayLoan.lend(into).encode(value, encoder, at, length);
  }

  public <T> void encode(T value, Encoder<? super T> encoder, ByteBuffer into, int at, int length) {
    bufferLoan.lend(into).encode(value, encoder, at, length);
  }

  public <T> T decode(Decoder<? extends T> decoder, byte[] from, int at, int length) {
    return arrayLoan.lend(from).decode(decoder, at, length);
  }

  public <T> T decode(Decoder<? extends T> decoder, ByteBuffer from, int at, int length) {
    return bufferLoan.lend(from).decode(decoder, at, length);
  }

  /** Returns a loan with which to decode several parts of one array. */
  public Loan lend(byte[] from) {
    return arrayLoan.lend(from);
  }

  /** Lets go of what was last lent, which may be large. */
  public void forget() {
    arrayLoan.lend(new byte[0]);
    bufferLoan.lend(ByteBuffer.allocate(0));
  }
}
