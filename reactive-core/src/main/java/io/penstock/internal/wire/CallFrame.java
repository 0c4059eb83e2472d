package io.penstock.internal.wire;

import io.penstock.call.Call;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;

/**
 * The body of {@link Frame#CALL}: two words and an {@link EncodedRoute}, then the metadata and the
 * message. Whatever of those two does not fit follows in {@link Frame#PART}s.
 *
 * <p>An instance is a reusable copy of one that has arrived, so the peer cannot change what has
 * been checked.
 */
public final class CallFrame {
  /** The length of the two words. */
  private static final int WORDS = 2;

  // The first word: the message's length, the metadata's length, the type, and one flag.
  private static final int METADATA_SHIFT = 32;
  private static final int TYPE_SHIFT = 48;
  private static final long OFFERED = 1L << 56;

  /**
   * The second word has the first demand in its low half, where this means unbounded, and the time
   * left in its high half.
   */
  private static final long UNBOUNDED = 0xFFFF_FFFFL;

  /** A type's place here is its number on the wire. */
  private static final Call.Type[] TYPES = {Call.Type.REQUEST, Call.Type.STREAM, Call.Type.CHANNEL};

  /** What a call says of itself. It may be asked only until its frame is written. */
  public interface Head {
    Call.Type type();

    EncodedRoute encodedRoute();

    EncodedMetadata metadata();

    /** Returns the first demand, which is unbounded or at most {@code most}, and counts as told. */
    long takeFirstDemand(long most);

    /** Returns the time left, rounded up and at least 1; 0 if it has no deadline. */
    int millisLeft();
  }

  public final EncodedRoute route = EncodedRoute.reusable();
  private long lengths;
  private long terms;

  public CallFrame() {}

  /** Returns how many bytes come before the metadata. */
  public static int headLength(EncodedRoute route) {
    return (WORDS + route.words()) * Frame.WORD;
  }

  /** Writes what comes before the metadata, of a call with this much of that. */
  public static void write(
      Head head, int metadata, int length, boolean offered, ByteBuffer packet, int at) {
    Call.Type type = head.type();
    long number = type == Call.Type.REQUEST ? 0 : type == Call.Type.STREAM ? 1 : 2;
    long lengths = length | (long) metadata << METADATA_SHIFT | number << TYPE_SHIFT;
    long terms =
        Math.min(head.takeFirstDemand(UNBOUNDED - 1), UNBOUNDED)
            | (long) head.millisLeft() << Integer.SIZE;
    Words.putLong(packet, at, lengths | (offered ? OFFERED : 0));
    Words.putLong(packet, at + Frame.WORD, terms);
    head.encodedRoute().write(packet, at + WORDS * Frame.WORD);
  }

  /** Takes the head of a frame, or throws a violation. */
  public void read(Frame frame, int maxMessageSize) {
    lengths = frame.word(0);
    terms = frame.word(1, Long.MAX_VALUE, "a time left");
    route.read(frame, WORDS);
    if (length() < 0
        || length() > maxMessageSize
        || metadataLength() > EncodedMetadata.MAX_LENGTH
        || (lengths & ~OFFERED) >>> TYPE_SHIFT >= TYPES.length
        || (length() == 0 ? isOffered() : type() == Call.Type.CHANNEL)
        || frame.bytesLength(words()) > metadataLength() + (isOffered() ? 0 : length())) {
      throw Frame.violation("a call whose type or lengths are not valid");
    }
  }

  /** Returns how many words come before the metadata. */
  public int words() {
    return WORDS + route.words();
  }

  /** Returns the length of the message; 0 for a channel, which has none. */
  public int length() {
    return (int) lengths;
  }

  public int metadataLength() {
    return (char) (lengths >>> METADATA_SHIFT);
  }

  public Call.Type type() {
    return TYPES[(int) (lengths >>> TYPE_SHIFT) & 0xFF];
  }

  /** Returns whether the message waits for a {@link Frame#GRANT}. */
  public boolean isOffered() {
    return (lengths & OFFERED) != 0;
  }

  public long demand() {
    return (terms & UNBOUNDED) == UNBOUNDED ? Long.MAX_VALUE : terms & UNBOUNDED;
  }

  /** Returns the time that the call had left when it was written; 0 if it has no deadline. */
  public int millisLeft() {
    return (int) (terms >>> Integer.SIZE);
  }
}
