package io.penstock.internal.tls;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;

/** The records that an engine sends of its own accord: handshake messages, key updates, alerts. */
final class ControlRecords {
  private ControlRecords() {}

  static void runTasks(SSLEngine engine) {
    for (Runnable task; (task = engine.getDelegatedTask()) != null; ) {
      task.run();
    }
  }

  /** Returns all that the engine has to send now, which may be nothing. */
  static byte[] next(SSLEngine engine) throws SSLException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    ByteBuffer record = ByteBuffer.allocate(engine.getSession().getPacketBufferSize());
    SSLEngineResult result;
    do {
      result = engine.wrap(ByteBuffer.allocate(0), record.clear());
      all.write(record.array(), 0, record.position());
    } while (result.bytesProduced() > 0
        && result.getHandshakeStatus() == SSLEngineResult.HandshakeStatus.NEED_WRAP);
    if (all.size() == 0
        && result.getStatus() != SSLEngineResult.Status.OK
        && result.getHandshakeStatus() == SSLEngineResult.HandshakeStatus.NEED_WRAP) {
      throw new SSLException("the engine has a record to send, and does not give it: " + result);
    }
    return all.toByteArray();
  }

  /** Ends the engine's output. Returns the alert of its failure, or else the notice of closing. */
  static byte[] last(SSLEngine engine) {
    try {
      engine.closeOutbound();
      return next(engine);
    } catch (SSLException e) {
      // The peer sees the socket close, which ends the connection as well.
      return new byte[0];
    }
  }
}
