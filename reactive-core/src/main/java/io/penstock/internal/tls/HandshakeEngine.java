package io.penstock.internal.tls;

import io.penstock.PenstockException;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * The engine's part of a TLS handshake, which runs on a worker, one step at a time. All of it does,
 * and not only the delegated tasks: the JDK also makes keys in {@code beginHandshake}, and may sign
 * in {@code unwrap}. It touches nothing but the heap, so the socket may close meanwhile.
 */
final class HandshakeEngine {
  /**
   * What one step gave.
   *
   * @param output records for the peer; after a failure, the alert
   * @param finished the engine, if the handshake has succeeded
   * @param failure why it failed, if it has
   */
  record Step(
      ByteBuffer output, @Nullable SSLEngine finished, @Nullable PenstockException failure) {}

  private final TlsSettings settings;
  private final @Nullable String peerName;
  private @Nullable SSLEngine engine;
  private @Nullable SSLSession session;

  HandshakeEngine(TlsSettings settings, @Nullable String peerName) {
    this.settings = settings;
    this.peerName = peerName;
  }

  /** Goes as far as the input allows, and leaves in it what it has not used. */
  Step advance(ByteBuffer input) {
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    SSLEngine finished = null;
    PenstockException failure = null;
    try {
      if (engine == null) {
        engine = settings.newEngine(peerName);
      }
      finished = run(engine, input, output) ? engine : null;
    } catch (SSLException e) {
      failure = TlsFailures.explain(e, peerName, session);
    } catch (Throwable e) {
      failure = TlsFailures.ofContext(e);
    }
    if (failure != null && engine != null) {
      output.writeBytes(ControlRecords.last(engine));
    }
    return new Step(ByteBuffer.wrap(output.toByteArray()), finished, failure);
  }

  private boolean run(SSLEngine running, ByteBuffer input, ByteArrayOutputStream output)
      throws SSLException {
    ByteBuffer noData = ByteBuffer.allocate(running.getSession().getApplicationBufferSize());
    while (true) {
      switch (running.getHandshakeStatus()) {
        case NEED_TASK -> {
          ControlRecords.runTasks(running);
          forbidResumption(running);
        }
        case NEED_WRAP -> output.writeBytes(ControlRecords.next(running));
        case NEED_UNWRAP, NEED_UNWRAP_AGAIN -> {
          if (RecordStream.wholeRecord(input) == 0) {
            return false;
          }
          SSLEngineResult result = running.unwrap(input, noData);
          if (result.getStatus() != SSLEngineResult.Status.OK || result.bytesProduced() > 0) {
            throw new SSLException("the peer broke off the handshake");
          }
        }
        case FINISHED, NOT_HANDSHAKING -> {
          // An engine that has failed is not handshaking either, and throws the cause from wrap.
          output.writeBytes(ControlRecords.next(running));
          if (running.isOutboundDone()
              || !running.getSession().getProtocol().equals(TlsSettings.PROTOCOL)) {
            throw new SSLException("the peer broke off the handshake");
          }
          return true;
        }
      }
    }
  }

  /** A listener issues no ticket for an invalid session, so each client is verified in full. */
  private void forbidResumption(SSLEngine running) {
    SSLSession begun = running.getHandshakeSession();
    if (begun != null) {
      session = begun;
      begun.invalidate();
    }
  }
}
