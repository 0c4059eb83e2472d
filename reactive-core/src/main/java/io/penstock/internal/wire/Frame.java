package io.penstock.internal.wire;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/**
 * The layout of a frame, and a checked view of one that has arrived.
 *
 * <p>A frame is a little-endian 64-bit header (length in bits 0 to 23, type in 24 to 31, lane in 32
 * to 63) and a body of that length, padded to 8 bytes. A body is 64-bit words, then bytes. The
 * comment on each type gives what its lane is, and its body. A newer peer may append words to a
 * body that has no bytes.
 */
public final class Frame {
  public static final int HEADER = 8;
  public static final int WORD = 8;

  /** Lanes below this are message ids, and the others streams. */
  public static final int FIRST_STREAM = 256;

  /** The lane that stands for the endpoint's own credit, which calls borrow from. */
  public static final int ENDPOINT = -1;

  /** What a message costs in credit beyond its length. */
  public static final int MESSAGE_CHARGE = 32;

  /**
   * Up to this length, messages move between a packet and a private array in batches. No part of
   * the format.
   */
  public static final int MAX_SMALL = 512;

  /** The most bytes of one such batch, which should stay in the first-level cache. */
  public static final int MAX_BATCH = 4096;

  /** Id or stream; the bytes of a whole message. */
  public static final int MESSAGE = 1;

  /** Id or stream; the length of a message that follows in parts. */
  public static final int BEGIN = 2;

  /** Id or stream; the next bytes of a message that was begun or granted. */
  public static final int PART = 3;

  /** Id or stream; an {@link OfferFrame}. */
  public static final int OFFER = 4;

  /** Id or stream; a {@link GrantFrame}. */
  public static final int GRANT = 5;

  /** Id or stream; empty. The granted memory holds the message. */
  public static final int LANDED = 6;

  /**
   * Id or stream; a serial. The offers from it on, or without it all, are void, and nothing of them
   * was written.
   */
  public static final int WITHDRAW = 7;

  /** Id, stream or endpoint; bytes of credit that were freed. */
  public static final int CREDIT = 8;

  /** Id, stream or endpoint; bytes by which the window, and so the credit, grows. */
  public static final int GROW = 9;

  /** Id or stream; empty. The sender lacks credit or a grant, and wants all that is freed. */
  public static final int BLOCKED = 10;

  /** Stream; an {@link OpenFrame}. */
  public static final int OPEN = 11;

  /** Stream; how many more messages are wanted. */
  public static final int DEMAND = 12;

  /** Stream; empty. The sender's direction is complete. */
  public static final int END = 13;

  /** Stream; empty. The sender wants no more of the other direction. */
  public static final int STOP = 14;

  /** Stream; an {@link ErrorFrame}, which ends both directions. */
  public static final int ERROR = 15;

  /** Handle; key, and optionally the newer flags of {@link #ATTACHED} that the sender obeys. */
  public static final int ATTACH = 16;

  /** Handle; size, address, device key, flags, misalignment. */
  public static final int ATTACHED = 17;

  /** Handle; an {@link ErrorFrame}. */
  public static final int REFUSED = 18;

  /** Handle; empty. The sender will never touch the region again. */
  public static final int DETACH = 19;

  /** Handle; empty. The owner asks for a {@link #DETACH}. */
  public static final int REVOKE = 20;

  /** Handle; a count of finished writes. */
  public static final int WROTE = 21;

  /** Handle; offset, and the bytes to write. */
  public static final int PUT = 22;

  /** Handle; offset, length. */
  public static final int GET = 23;

  /** Handle; offset, addend. */
  public static final int FETCH_ADD = 24;

  /** Handle; offset, new value, expected value. */
  public static final int COMPARE_AND_SWAP = 25;

  /** None; how many of the oldest relayed requests were puts, and are done. */
  public static final int ACK = 26;

  /** None; the bytes that the oldest relayed request, a get, asked for. */
  public static final int DATA = 27;

  /** None; the word that the oldest relayed request, an atomic, found. */
  public static final int RESULT = 28;

  /** None; empty. Asks for a {@link #PONG}. */
  public static final int PING = 29;

  /** None; empty. All before the {@link #PING} has arrived. */
  public static final int PONG = 30;

  /** None; empty. */
  public static final int HEARTBEAT = 31;

  /**
   * None; optionally {@link ErrorFrame#NEVER_STARTED}, which then holds for each call that the
   * sender has not ended. The sender has finished its work, and starts no more.
   */
  public static final int GOODBYE = 32;

  /** None; empty. The sender has both sent and received {@link #GOODBYE}. */
  public static final int FAREWELL = 33;

  /** None; an {@link ErrorFrame} that says why the sender gives up. */
  public static final int ABORT = 34;

  /** Stream; like {@link #MESSAGE}, but paid with the endpoint's credit. */
  public static final int BORROWED = 35;

  /** Stream; like {@link #BEGIN}, but paid with the endpoint's credit. */
  public static final int BEGIN_BORROWED = 36;

  /** Id, stream or endpoint; bytes of a window's growth that the receiver wants back. */
  public static final int RECLAIM = 37;

  /** Id, stream or endpoint; bytes of unspent credit by which the window shrinks. */
  public static final int RETURN = 38;

  /** New stream; an {@link EncodedRoute}, and the bytes of a whole request. */
  public static final int REQUEST = 39;

  /** Stream; the bytes of a whole reply, which ends the call. */
  public static final int REPLY = 40;

  /** New stream; the next bytes of the {@link EncodedMetadata} of the call that is opened next. */
  public static final int METADATA = 41;

  /** None; empty. The sender has begun a graceful close, and refuses new calls. */
  public static final int DRAINING = 42;

  /** A receiver skips unknown types from here up, and takes those below as an error. */
  public static final int FIRST_OPTIONAL = 128;

  private ByteBuffer buffer = ByteBuffer.allocate(0);
  private long header;
  private int body;

  public Frame() {}

  public static long header(int type, int lane, int length) {
    return (long) lane << 32 | (long) type << 24 | length;
  }

  public static int length(long header) {
    return (int) header & 0xFF_FFFF;
  }

  public static int type(long header) {
    return (int) header >>> 24;
  }

  public static int lane(long header) {
    return (int) (header >>> 32);
  }

  /** Returns whether a lane is a message id. */
  public static boolean isId(int lane) {
    return lane >= 0 && lane < FIRST_STREAM;
  }

  /** Returns a message id that a program gave, or throws if it is none. */
  public static int checkId(int id) {
    if (!isId(id)) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT, "message id " + id + " is out of range; use 0 to 255");
    }
    return id;
  }

  /** Returns the room that a frame with this body takes. */
  public static int span(int length) {
    return (HEADER + length + 7) & -8;
  }

  /** Returns the error for a peer that broke the protocol. */
  public static PenstockException violation(String what) {
    return new PenstockException(
        Reason.PROTOCOL_ERROR, "the peer broke the protocol: it sent " + what);
  }

  /** Views a frame whose body is known to lie within its packet. */
  @SuppressWarnings("ReferenceEquality")
  public Frame wrap(ByteBuffer packet, long header, int body) {
    // Storing a reference costs a collector barrier, and this one rarely changes.
    if (buffer != packet) {
      buffer = packet;
    }
    this.header = header;
    this.body = body;
    return this;
  }

  public int type() {
    return type(header);
  }

  public int lane() {
    return lane(header);
  }

  public ByteBuffer buffer() {
    return buffer;
  }

  /** Returns where the bytes that follow some words start. */
  public int bytesAt(int words) {
    return body + words * WORD;
  }

  /** Returns how many bytes follow some words. */
  public int bytesLength(int words) {
    int left = length(header) - words * WORD;
    if (left < 0) {
      throw violation(
          "a frame of type " + type() + " that is too short, at " + length(header) + " bytes");
    }
    return left;
  }

  /** Returns whether the body has a word that older peers leave out. */
  public boolean hasWord(int index) {
    return length(header) >= (index + 1) * WORD;
  }

  public long word(int index) {
    bytesLength(index + 1);
    return Words.getLong(buffer, bytesAt(index));
  }

  /** Returns a word that must lie from 0 to a maximum. */
  public long word(int index, long max, String meaning) {
    long value = word(index);
    if (value < 0 || value > max) {
      throw violation(meaning + " of " + value + ", where the most is " + max);
    }
    return value;
  }

  /**
   * Returns the one word of a frame such as {@link #CREDIT}, which must lie from 0 to a maximum.
   */
  public long amount(long max, String meaning) {
    return word(0, max, meaning);
  }

  /** Returns the one word of a frame such as {@link #ATTACH}. */
  public long value() {
    return word(0);
  }

  public String text(int words) {
    byte[] bytes = new byte[Math.min(bytesLength(words), ErrorFrame.MAX_TEXT)];
    buffer.get(bytesAt(words), bytes);
    return new String(bytes, StandardCharsets.UTF_8);
  }
}
