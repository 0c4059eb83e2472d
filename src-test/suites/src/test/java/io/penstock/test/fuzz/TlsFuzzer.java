package io.penstock.test.fuzz;

import io.penstock.internal.tls.TlsSettings;
import io.penstock.test.harness.Credentials;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;

/**
 * Feeds bytes to either side of a node with TLS: bare, or inside the records of a real handshake,
 * which arrive in pieces and may have one byte changed.
 */
public final class TlsFuzzer extends HandshakeFuzzer {
  private static final int CHOICES = 4;
  private static final TlsSettings SETTINGS =
      new TlsSettings(Credentials::sharedContext, "node", true);

  private final SSLEngine engine = Credentials.sharedContext().createSSLEngine();
  private final ByteBuffer fromVictim = ByteBuffer.allocate(256 << 10);
  private final ByteBuffer toVictim = ByteBuffer.allocate(256 << 10);
  private final ByteBuffer discarded = ByteBuffer.allocate(32 << 10);
  private final boolean bare;
  private final int recordLength;
  private final int pieceLength;
  private final int changedPosition;
  private int delivered;
  private boolean broken;

  TlsFuzzer(byte[] bytes) throws SSLException {
    super(input(bytes, CHOICES));
    bare = (bytes[0] & 24) == 24;
    recordLength = 1 + (bytes[1] & 15) * (bytes[1] & 15);
    pieceLength = 7 << (bytes[1] >> 4 & 7);
    changedPosition = (bytes[0] & 32) == 0 ? -1 : (bytes[2] & 7) << 8 | (bytes[3] & 255);
    engine.setUseClientMode(!isConnector(bytes[0]));
    engine.beginHandshake();
  }

  /** Jazzer's entry point. */
  public static void fuzzerTestOneInput(byte[] bytes) {
    try {
      if (bytes.length >= CHOICES) {
        new TlsFuzzer(bytes).fuzz(bytes[0]);
      }
    } catch (SSLException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  TlsSettings tls() {
    return SETTINGS;
  }

  @Override
  int write(ByteBuffer from) {
    int count = from.remaining();
    fromVictim.put(from);
    return count;
  }

  @Override
  int read(ByteBuffer into) {
    if (bare) {
      return super.read(into);
    }
    try {
      converse();
    } catch (SSLException e) {
      broken = true;
    }
    int count = Math.min(Math.min(pieceLength, into.remaining()), toVictim.position() - delivered);
    for (int end = delivered + count; delivered < end; delivered++) {
      into.put((byte) (toVictim.get(delivered) ^ (delivered == changedPosition ? 1 : 0)));
    }
    // The victim has answered all that it got, so with nothing more to say this side hangs up.
    return count == 0 ? -1 : count;
  }

  private void converse() throws SSLException {
    boolean moved = !broken;
    while (moved) {
      for (Runnable task; (task = engine.getDelegatedTask()) != null; ) {
        task.run();
      }
      ByteBuffer next = input.slice(input.position(), Math.min(recordLength, input.remaining()));
      moved = engine.wrap(next, toVictim).bytesProduced() > 0;
      input.position(input.position() + next.position());
      moved |= engine.unwrap(fromVictim.flip(), discarded.clear()).bytesConsumed() > 0;
      fromVictim.compact();
    }
  }
}
