package io.penstock.internal.tls;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.Socket;
import io.penstock.spi.os.Scratch;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * The encrypted side of a connection: its socket, the records that have come in part, and those
 * that the socket has not taken yet. Both wait off the heap, and only the progress thread touches
 * them.
 */
final class RecordStream {
  static final int CAPACITY = 128 << 10;

  /** A type byte, two of version, and two of length. */
  static final int HEADER = 5;

  /** The longest record of RFC 8446, section 5.2. */
  static final int MAX_RECORD = HEADER + (1 << 14) + 256;

  private static final int LENGTH_OFFSET = 3;

  private final Socket socket;
  private final Scratch memory = new Scratch(2 * CAPACITY);

  // Each holds its bytes before its position.
  private final ByteBuffer in = memory.buffer().slice(0, CAPACITY);
  private final ByteBuffer out = memory.buffer().slice(CAPACITY, CAPACITY);

  private @Nullable Runnable onReady;
  private boolean wantsRoom;
  private boolean watchingRoom;
  private @Nullable PenstockException writeFailure;
  private boolean closed;

  RecordStream(Socket socket) {
    this.socket = socket;
  }

  /** Returns the length of the record at a buffer's position, or 0 if it is not all there. */
  static int wholeRecord(ByteBuffer records) throws SSLException {
    if (records.remaining() < HEADER) {
      return 0;
    }
    int length = HEADER + Short.toUnsignedInt(records.getShort(records.position() + LENGTH_OFFSET));
    if (length > MAX_RECORD) {
      throw new SSLException("a record of " + length + " bytes, where the most is " + MAX_RECORD);
    }
    return length <= records.remaining() ? length : 0;
  }

  Socket socket() {
    return socket;
  }

  /** Every access to the buffers comes after this, because closing unmaps them. */
  private void checkOpen() {
    if (closed) {
      throw new PenstockException(Reason.PEER_LOST, "the socket is closed");
    }
  }

  /** Reads up to so many more bytes. Returns the count, 0 for none yet, -1 at the end. */
  int fill(int most) {
    checkOpen();
    return socket.read(in.limit(Math.min(CAPACITY, in.position() + most)));
  }

  /** Returns how many bytes have come and were not taken. */
  int received() {
    return in.position();
  }

  /** Moves all that has come into an empty buffer, and returns that, ready to be read. */
  ByteBuffer take(ByteBuffer empty) {
    checkOpen();
    empty.put(in.flip());
    in.clear();
    return empty.flip();
  }

  /** Gives back the rest of what was taken. */
  void putBack(ByteBuffer rest) {
    checkOpen();
    in.put(rest);
  }

  /** Returns how many bytes {@link #send} takes now. */
  int room() {
    return out.remaining();
  }

  boolean hasUnsent() {
    return out.position() > 0;
  }

  /** Throws if nothing that is sent can arrive any more. */
  void checkWritable() {
    checkOpen();
    if (writeFailure != null) {
      throw writeFailure;
    }
  }

  /**
   * Sends records, now or once the socket has room.
   *
   * @param descriptor goes with the first unsent byte, unless it is -1
   * @return whether the socket took anything, and with it the descriptor
   */
  boolean send(ByteBuffer records, int descriptor) {
    checkOpen();
    if (records.remaining() > room()) {
      throw new PenstockException(
          Reason.PROTOCOL_ERROR,
          "more than " + CAPACITY + " bytes of TLS records wait for the peer to read them");
    }
    out.put(records);
    return write(descriptor);
  }

  /** Sends what waits, as far as the socket has room. */
  void flush() {
    if (hasUnsent() && !closed) {
      write(-1);
    }
  }

  private boolean write(int descriptor) {
    int unsent = out.position();
    int count = 0;
    try {
      count = descriptor < 0 ? socket.write(out.flip()) : socket.write(out.flip(), descriptor);
      if (count == 0) {
        out.clear().position(unsent);
      } else {
        out.compact();
      }
    } catch (PenstockException e) {
      // What the peer sent before it went may say why, so reading goes on.
      writeFailure = e;
      out.clear();
    }
    if (onReady != null && watchingRoom != (wantsRoom || hasUnsent())) {
      watch(wantsRoom, onReady);
    }
    return count > 0;
  }

  /** Like {@link Socket#watch}. While it is watched, records that wait leave by themselves. */
  void watch(boolean writable, Runnable task) {
    onReady = task;
    wantsRoom = writable;
    watchingRoom = writable || hasUnsent();
    socket.watch(
        watchingRoom,
        () -> {
          flush();
          task.run();
        });
  }

  void unwatch() {
    onReady = null;
    socket.unwatch();
  }

  /** Frees the buffers, and leaves the socket open. */
  void free() {
    if (!closed) {
      closed = true;
      memory.free();
    }
  }
}
