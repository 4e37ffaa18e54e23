package Uncontended::Server::ScriptFiles;

# Our copies of a workload's scripts, and the way back from what pgbench says
# of them to the user's files and lines.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Uncontended::Server::Script qw(commands);
use Uncontended::Sys::Run       qw(try_run);

my $copies = 0;

# A pooler passes on no settings from the start of a connection, so there each
# client sets them before its first transaction.  Each line is one command.
sub preamble ($settings)
{
	my @calls = map {
		sprintf
		  "set_config('%s', convert_from(decode('%s', 'hex'), 'UTF8'), false)",
		  $_, unpack 'H*', $settings->{$_}
	} sort keys %$settings or return;

	return map { "$_\n" } '\if :new_session',
	  'SELECT ' . join(', ', @calls) . ';',
	  '\set new_session 0', '\endif';
}

# Each part is { name, weight } with a { script } and perhaps its { file }, or
# with the name of a { builtin }.
sub new ($class, $server, $scratch, @parts)
{
	my @preamble = preamble($server->{session_settings} // {});
	my $self = bless {
		parts => \@parts,
		added => scalar @preamble,
		options => [ @preamble ? '--define=new_session=1' : () ]
	}, $class;

	for my $part (@parts)
	{
		my ($weight, $text, $path) = ($part->{weight} // 1, $part->{script});

		(undef, undef, $text) = try_run(
			[
				"$server->{prefix}/bin/pgbench",
				"--show-script=$part->{builtin}"
			],
			$server->client_env) if $part->{builtin} && @preamble;

		# Stock's pgbench reads past the end of a script that ends in ":name".
		$path = $scratch->file('script' . ++$copies . '.sql',
			join '', @preamble, $text, "\n")
		  if defined $text;
		push @{ $self->{paths} }, $path;
		push @{ $self->{options} }, $path
		  ? "--file=$path\@$weight"
		  : "--builtin=$part->{builtin}\@$weight";
	}
	return $self;
}

sub options ($self)
{
	return @{ $self->{options} };
}

sub name ($self, $script)
{
	return $self->{parts}[$script]{file} // $self->{parts}[$script]{name};
}

sub place ($self, $script, $command)
{
	my $index = $command - $self->{added};
	my $found = $index >= 0
	  && (commands($self->{parts}[$script]{script} // ''))[$index];

	return $self->name($script) . ($found ? ":$found->{line}" : '');
}

sub in_users_terms ($self, $output)
{
	for my $script (grep { $self->{paths}[$_] } keys @{ $self->{paths} })
	{
		$output =~ s{\Q$self->{paths}[$script]\E(?::(\d+))?}
		  {$self->name($script) . ($1 ? ':' . ($1 - $self->{added}) : '')}ge;
	}
	$output =~
	  s/script (\d+) (?:aborted in )?command (\d+) query \d+/'aborted at ' . $self->place("$1", "$2")/ge;
	$output =~
	  s/in command (\d+) \(\w+\) of script (\d+)/'at ' . $self->place("$2", "$1")/ge;
	return $output;
}

sub DESTROY ($self)
{
	local $! = 0;
	unlink grep { defined } @{ $self->{paths} };
	return;
}

1;
