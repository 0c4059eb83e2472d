package io.penstock.internal.memory;

import static java.util.Objects.requireNonNull;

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
  private final ArrayLoan arrayLoan = new ArrayLoan();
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
      throw failed("encoder", e);
    }
    if (size < 0) {
      throw new PenstockException(
          Reason.CODEC_FAILED, "the encoder gave the negative size " + size);
    }
    return size;
  }

  public <T> void encode(T value, Encoder<? super T> encoder, byte[] into, int at, int length) {
    arrayLoan.begin(into, at, length);
    encode(value, encoder, arrayLoan);
  }

  public <T> void encode(T value, Encoder<? super T> encoder, ByteBuffer into, int at, int length) {
    bufferLoan.begin(into, at, length);
    encode(value, encoder, bufferLoan);
  }

  private static <T> void encode(T value, Encoder<? super T> encoder, Loan loan) {
    try {
      encoder.encode(value, loan);
    } catch (Throwable e) {
      throw failed("encoder", e);
    } finally {
      loan.end();
    }
  }

  public <T> T decode(Decoder<? extends T> decoder, byte[] from, int at, int length) {
    arrayLoan.begin(from, at, length);
    return decode(decoder, arrayLoan);
  }

  public <T> T decode(Decoder<? extends T> decoder, ByteBuffer from, int at, int length) {
    bufferLoan.begin(from, at, length);
    return decode(decoder, bufferLoan);
  }

  private static <T> T decode(Decoder<? extends T> decoder, Loan loan) {
    try {
      return requireNonNull(decoder.decode(loan), "a decoder must not return null");
    } catch (Throwable e) {
      throw failed("decoder", e);
    } finally {
      loan.end();
    }
  }

  /** Lets go of what was last lent, which may be large. */
  public void forget() {
    arrayLoan.begin(new byte[0], 0, 0);
    arrayLoan.end();
    bufferLoan.begin(ByteBuffer.allocate(0), 0, 0);
    bufferLoan.end();
  }

  private static PenstockException failed(String who, Throwable cause) {
    return new PenstockException(Reason.CODEC_FAILED, "the " + who + " threw " + cause, cause);
  }
}
