package io.penstock.internal.call;

import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.EncodedMetadata;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import java.util.Arrays;

/**
 * Carries metadata ahead of the frame that opens its call. At most one call's has arrived and waits
 * for that frame.
 */
public final class MetadataExchange {
  private static final byte[] NONE = new byte[0];

  private final FrameWriter writer;
  private final boolean agreed;
  private byte[] arrived = NONE;
  private int stream;

  public MetadataExchange(FrameWriter writer, ConnectionLimits own) {
    this.writer = writer;
    agreed = own.isElastic();
  }

  /** Sends a call's metadata, unless the peer is too old to take any. */
  void send(int id, EncodedMetadata metadata) {
    if (metadata.length() > 0 && agreed) {
      metadata.write(writer, id);
    }
  }

  /** Handles {@link Frame#METADATA}. */
  public void onFrame(Frame frame) {
    // A call whose encoder threw has sent its metadata and nothing else.
    int had = frame.lane() == stream ? arrived.length : 0;
    int count = frame.bytesLength(0);
    if (!agreed || count > EncodedMetadata.MAX_LENGTH - had) {
      throw Frame.violation("metadata that is too long, or was not agreed on");
    }
    stream = frame.lane();
    arrived = Arrays.copyOf(arrived, had + count);
    frame.buffer().get(frame.bytesAt(0), arrived, had, count);
  }

  /** Returns the metadata of a call that the peer has just opened. */
  EncodedMetadata take(int id) {
    byte[] bytes = arrived;
    if (bytes == NONE) {
      return EncodedMetadata.EMPTY;
    }
    arrived = NONE;
    return id == stream ? EncodedMetadata.read(bytes) : EncodedMetadata.EMPTY;
  }
}
