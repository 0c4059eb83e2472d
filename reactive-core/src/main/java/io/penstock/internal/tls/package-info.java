/** TLS 1.3 on the JDK's engine: a socket that encrypts, and the handshake that yields it. */
@NullMarked
package io.penstock.internal.tls;

import org.jspecify.annotations.NullMarked;
