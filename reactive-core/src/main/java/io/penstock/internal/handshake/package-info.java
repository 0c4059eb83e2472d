/**
 * From a connected socket to a link: versions, terms, authentication, and the choice of transport.
 */
@NullMarked
package io.penstock.internal.handshake;

import org.jspecify.annotations.NullMarked;
