package Uncontended::Build::Tree;

# One build of PostgreSQL: a source copy and a VPATH tree under the work
# folder, brought up to date with as little work as possible.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Digest::SHA               qw(sha256_hex);
use Uncontended::Sys::Account qw(give_to_runner is_root);
use Uncontended::Build::Choices
  qw(choices chosen_patches configure_options DEFAULT_PREFIX);
use Uncontended::Build::Deps      qw(require_packages);
use Uncontended::Build::Extension qw(copy_extension extension_digest);
use Uncontended::Sys::Files
  qw(make_dir read_if_there remove_dir sha256_file write_file);
use Uncontended::Stack::Project
  qw(lock_builds log_path outside_dir pin remove_installation root work_dir);
use Uncontended::Sys::Run      qw(jobs run step try_run);
use Uncontended::Stack::Series qw(series_digest subject_patches);
use Uncontended::Stack::Source qw(sync_source);

# Arguments:
#   name       names the build's folders and logs
#   patches    defaults to those of one "subject", or those that the user chose
#   options    for configure, after the user's
#   alone      leave the user's options out
#   extension  add contrib/pg_contention
#   strict     a warning is an error
#   env        variables for all that runs in the tree
#   as_runner  tests will write in the tree, so it belongs to their account
sub new ($class, %args)
{
	lock_builds();

	my $dir = work_dir() . "/$args{name}";
	my @theirs = $args{alone} ? () : @{ choices()->{options} };
	my $patches = $args{patches} // [
		$args{subject} ? subject_patches($args{subject}) : chosen_patches() ];

	# Stock's configure does not know the option that one of our patches adds.
	@theirs = grep { !/\A--with-lwlock-padding/ } @theirs
	  unless grep { $_->{name} eq 'locks/padding-option.patch' } @$patches;

	return bless {
		%args,
		dir => $dir,
		patches => $patches,
		options => [ configure_options(@theirs, @{ $args{options} // [] }) ],
	}, $class;
}

# The arguments for a build that can run every test.
sub for_tests (@options)
{
	return as_runner => 1,
	  options => [
		qw(--enable-cassert --enable-tap-tests --enable-injection-points),
		@options
	  ];
}

# The builds that make targets name.
sub named ($class, $name, %args)
{
	my %known = (
		stock => [ patches => [], extension => 1 ],
		patched => [ extension => 1 ],
		counted => [ extension => 1, subject => 'contention' ],
		check => [
			extension => 1,
			for_tests(
				  (grep { /\ACFLAGS=/ } @{ choices()->{options} })
				? ()
				: 'CFLAGS=-O1')
		]);

	return $class->new(name => $name, @{ $known{$name} }, %args);
}

sub src ($self)
{
	return "$self->{dir}/src";
}

sub obj ($self)
{
	return "$self->{dir}/obj";
}

sub patches ($self)
{
	return @{ $self->{patches} };
}

# How to run a program in the build tree; see Uncontended::Sys::Run.
sub how ($self, %env)
{
	# Relative paths let the builds share their compiler cache.
	$env{CCACHE_BASEDIR} = $self->{dir};
	if ($self->{as_runner} && is_root())
	{
		$env{CCACHE_DIR} = outside_dir() . '/ccache';
		give_to_runner($env{CCACHE_DIR}) if mkdir $env{CCACHE_DIR};
		$env{TMPDIR} = '/tmp';
	}
	return (
		dir => $self->obj,
		as_runner => $self->{as_runner},
		env => {
			DESTDIR => undef,
			$self->{strict} ? (COPT => '-Werror') : (),
			%{ $self->{env} // {} }, %env
		});
}

sub run_step ($self, $verb, $command, %how)
{
	step(
		"\u$verb $self->{name}",
		log_path("$self->{name}-$verb"),
		$command, $self->how, %how);
	return;
}

sub make ($self, $verb, @targets)
{
	my $running = "$self->{dir}/running";

	# Make removes half-written files unless it is killed outright; only then
	# does this mark stay behind.
	write_file($running, '');
	my $ok = eval {
		$self->run_step($verb, [ 'make', '-j' . jobs(), @targets ]);
		1;
	};
	my $error = $@;
	unlink $running;
	die $error unless $ok;
	return;
}

# What decides whether existing objects can be kept.
sub recipe ($self)
{
	my ($cc) = map { /\ACC=(.*)/s } @{ $self->{options} };
	my (undef, $compiler) = try_run([ split(' ', $cc), '--version' ]);

	return join "\n", pin()->{sha256}, $self->{dir}, $>, $compiler,
	  @{ $self->{options} };
}

sub configure ($self)
{
	my $mark = "$self->{dir}/configured";

	sync_source($self->src, $self->patches);

	# These tests write beside their input, even in a VPATH build.
	give_to_runner($self->src . '/src/interfaces/ecpg/preproc/t')
	  if $self->{as_runner};

	my $recipe = $self->recipe . sha256_file($self->src . '/configure');
	if (   (read_if_there($mark) // '') eq $recipe
		&& -d $self->obj
		&& !-e "$self->{dir}/running")
	{
		# A patch may have added a folder.
		run([ 'sh', $self->src . '/config/prep_buildtree', $self->src, '.' ],
			$self->how);
		return;
	}

	require_packages('build', @{ $self->{options} });
	unlink $mark, "$self->{dir}/running";
	remove_dir($self->obj);
	make_dir($self->obj);
	give_to_runner($self->obj) if $self->{as_runner};
	$self->run_step(
		'configuring',
		[
			$self->src . '/configure',
			'--enable-option-checking=fatal',
			@{ $self->{options} }
		],
		cure => 'Run "make deps", or ./configure with other options.');
	write_file($mark, $recipe);
	return;
}

sub install_extension ($self, $prefix)
{
	my $dir = "$self->{dir}/extension";

	return unless $self->{extension} && copy_extension($dir);
	give_to_runner($dir) if $self->{as_runner};
	$self->make('extending', '-C', $dir, 'install',
		"PG_CONFIG=$prefix/bin/pg_config");
	return;
}

# Run $work unless $result exists and it last succeeded on this same input.
sub update ($self, $result, $work)
{
	my $mark = "$self->{dir}/built";
	my $input = sha256_hex(
		$self->recipe,
		series_digest($self->patches),
		$self->{extension} ? extension_digest() : ());

	if (!-e $result || (read_if_there($mark) // '') ne $input)
	{
		unlink $mark;
		$self->configure;
		$self->make('compiling', 'world-bin');
		$work->();
		write_file($mark, $input);
	}
	return $result;
}

# Build and install in build/NAME, with any test modules whose folders are
# given.  Returns that installation.
sub installed ($self, @modules)
{
	my $prefix = root() . "/build/$self->{name}";
	my $stage = "$self->{dir}/stage";

	return $self->update(
		$prefix,
		sub () {
			remove_dir($stage);
			$self->make('installing', 'install-world-bin', "DESTDIR=$stage");
			$self->make('installing', '-C', $_, 'install', "DESTDIR=$stage")
			  for @modules;
			$self->install_extension($stage . DEFAULT_PREFIX);
			write_file($stage . DEFAULT_PREFIX . '/share/patches',
				join '', map { "$_->{name}\n" } $self->patches);
			remove_installation($prefix);
			run([ 'mv', $stage . DEFAULT_PREFIX, $prefix ]);
		});
}

# Build and install where PostgreSQL's test targets look.  Returns the prefix.
sub installed_for_tests ($self)
{
	my $prefix = $self->obj . '/tmp_install' . DEFAULT_PREFIX;

	return $self->update(
		$prefix,
		sub () {
			$self->make('installing', 'temp-install');
			$self->install_extension($prefix);
		});
}

# Add a patch and put the resulting server where the tests look.  The next
# build undoes this.
sub alter_server ($self, $patch)
{
	unlink "$self->{dir}/built";
	sync_source($self->src, $self->patches, $patch);
	$self->make(
		'compiling',
		qw(-C src/backend install-bin),
		'DESTDIR=' . $self->obj . '/tmp_install');
	return;
}

1;
