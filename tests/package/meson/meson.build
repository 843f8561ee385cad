# A user's project. The test writes subprojects/hwpick.wrap.
project('outside', 'c')

executable('app', 'app.c',
  dependencies: dependency('hwpick', version: '>=0.1'),
  install: true,
  install_rpath: '$ORIGIN' / '..' / get_option('libdir'),
)
