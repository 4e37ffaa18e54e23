package Differential::Session;

# A client that never waits, and keeps all that the server says.
#
# It speaks the protocol itself, because DBD::Pg keeps only the last result of
# a message, and psql shows nothing until it has sent another.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Differential::Processes qw(await);
use IO::Socket::UNIX;
use List::Util qw(pairmap);
use Socket     qw(MSG_DONTWAIT MSG_NOSIGNAL);

# $names has the names of the sessions by their PIDs, and gains this one.
sub new ($class, $node, $name, $names, %options)
{
	my $path = $node->host . '/.s.PGSQL.' . $node->port;
	my $self = bless {
		name => $name,
		names => $names,
		socket => IO::Socket::UNIX->new(Peer => $path)
		  // die("cannot connect to $path: $!\n"),
		input => '',
		said => [],
		heard => [],
		busy => 1,
	}, $class;

	$self->put(
		'',
		pack 'N(Z*)*', 3 << 16,
		user => scalar getpwuid $>,
		%options, '');
	$self->answer;
	$names->{ $self->pid } = $name;
	return $self;
}

sub name    ($self) { return $self->{name}; }
sub pid     ($self) { return $self->{pid}; }
sub is_busy ($self) { return $self->{busy}; }
sub is_gone ($self) { return $self->{gone}; }

# I is idle, T is in a transaction and E is in one that has failed.
sub status ($self) { return $self->{status}; }

sub put ($self, @messages)
{
	my $bytes = join '', pairmap { $a . pack('N', 4 + length $b) . $b }
	@messages;

	send $self->{socket}, $bytes, MSG_NOSIGNAL
	  or die "cannot send to $self->{name}: $!\n";
	return;
}

# As in psql, "\bind" and some words send an unnamed statement with values.
sub start ($self, $text)
{
	my ($sql, $values) = split / \\bind /, $text;

	$self->{busy} = 1;
	return $self->put(Q => "$sql\0") unless defined $values;

	my @values =
	  map { $_ eq 'NULL' ? pack('N', -1) : pack('N/a', $_) } split ' ',
	  $values;

	return $self->put(
		P => pack('xZ*n', $sql, 0),
		B => pack('xxnn(a*)*', 0, scalar @values, @values) . pack('n', 0),
		D => "P\0",
		E => pack('xN', 0),
		S => '');
}

sub row ($body)
{
	my @values;

	for (my $at = 2; $at < length $body;)
	{
		my $length = unpack "x$at l>", $body;

		push @values, $length < 0 ? 'NULL' : substr $body, $at + 4, $length;
		$at += 4 + ($length < 0 ? 0 : $length);
	}
	return join '|', @values;
}

# The details of a deadlock or a serialization failure name PIDs and XIDs.
sub complaint ($body)
{
	my %field = $body =~ /(.)([^\0]*)\0/gs;
	my $detail = defined $field{D} ? " ($field{D})" =~ tr/\n/ /r : '';

	$detail =~ s/\d+/N/g if $field{C} =~ /\A40/;
	return "$field{V} $field{C}: $field{M}$detail";
}

sub take_in ($self, $type, $body)
{
	my $said = $self->{said};

	push @$said, row($body) if $type eq 'D';
	push @$said, unpack 'Z*', $body if $type eq 'C';
	push @$said, complaint($body) if $type eq 'E' || $type eq 'N';
	$self->{pid} = unpack 'N', $body if $type eq 'K';
	@$self{qw(busy status)} = (0, $body) if $type eq 'Z';
	$self->{busy} = 0 if $type eq 'W';    # WAL begins to stream
	if ($type eq 'A')
	{
		my ($pid, $channel, $payload) = unpack 'NZ*Z*', $body;

		push @{ $self->{heard} },
		  "$channel '$payload' from $self->{names}{$pid}";
	}
	return;
}

# Take in whatever has come.
sub poll ($self)
{
	until ($self->{gone})
	{
		my $sender = recv $self->{socket}, my $bytes, 65536, MSG_DONTWAIT;

		last if !defined $sender && $!{EAGAIN};
		$self->{gone} = !length $bytes;
		$self->{input} .= $bytes // '';
	}
	while (length $self->{input} >= 5)
	{
		my ($type, $length) = unpack 'aN', $self->{input};

		last if length $self->{input} <= $length;
		$self->take_in($type,
			substr substr($self->{input}, 0, $length + 1, ''), 5);
	}
	$self->{busy} = 0 if $self->{gone};
	return $self;
}

# Each of these two gives what is new since it was last called.
sub said  ($self) { return splice @{ $self->{said} }; }
sub heard ($self) { return splice @{ $self->{heard} }; }

# Wait for a message that must succeed.
sub answer ($self)
{
	vec(my $socket = '', fileno $self->{socket}, 1) = 1;
	await(
		"an answer to the $self->{name}",
		sub () {
			select my $ready = $socket, undef, undef, 1;
			!$self->poll->is_busy;
		});

	my @said = $self->said;

	die "the $self->{name} was told: @said\n"
	  if $self->{gone} || grep { /\A(?:ERROR|FATAL) / } @said;
	return @said;
}

# The rows of one statement, as lines.
sub query ($self, $sql)
{
	$self->start($sql);

	my @lines = $self->answer;

	pop @lines;
	return @lines;
}

1;
